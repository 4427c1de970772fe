// Turns a failed request into a `ToolError` that tells the model what to do next.
import { clip, type NetworkError, NotFoundError, type Secrets, ToolError, z } from 'flowforge-mcp';
import { type Answer, parseAnswer } from './http.js';

/** What the wording of a failure depends on. */
export interface RequestInfo {
  readonly server: string;
  readonly writes: boolean;
  /** The IDs in the route, by parameter name. */
  readonly path: Readonly<Record<string, string>> | undefined;
  readonly advice: Readonly<Record<number, string>>;
  readonly secrets: Secrets;
}

const MAY_HAVE_HAPPENED = 'The change may have happened: check before you repeat it.';
const MAX_MESSAGE_LENGTH = 2000;

/** FlowForge also takes one without hyphens. */
const UUID = /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i;

/** The route parameters that are UUIDs, and the tool that lists each. */
const LISTED_BY: Readonly<Record<string, string>> = {
  agent_id: 'flowforge_list_agents',
  approval_id: 'flowforge_list_approvals',
  notification_id: 'flowforge_list_notifications',
  run_id: 'flowforge_list_runs',
  task_id: 'flowforge_list_tasks',
};

// Only what is named here is passed on, which leaves out the traceback and the echoed input.
const fieldError = z.union([
  z.object({ field: z.string(), message: z.string() }).transform((it) => `${it.field}: ${it.message}`),
  z
    .object({ loc: z.array(z.unknown()), msg: z.string() })
    .transform((it) => `${it.loc.join('.')}: ${it.msg}`),
]);
const errorBody = z.object({
  error: z.object({
    message: z.string(),
    correlation_id: z.string().catch(''),
    details: z.object({ validation_errors: z.array(fieldError) }).catch({ validation_errors: [] }),
  }),
});

/** FlowForge's earlier MCP server starts every failure with `Error: `, and users' prompts may rely on that. */
export function failure(message: string): ToolError {
  return new ToolError(`Error: ${message}`);
}

export function notFound(message: string): NotFoundError {
  return new NotFoundError(`Error: ${message}`);
}

export function timedOut({ server, writes }: RequestInfo, timeoutMs: number): ToolError {
  const next = writes ? MAY_HAVE_HAPPENED : 'Try again later.';
  return failure(`The request to FlowForge at ${server} timed out after ${timeoutMs / 1000} s. ${next}`);
}

export function unreachable(
  { server, writes }: RequestInfo,
  { code, message, wasSent, wasDropped }: NetworkError,
): ToolError {
  if (wasDropped) {
    const next = writes ? MAY_HAVE_HAPPENED : 'Ask for less, with a filter or a smaller page.';
    return failure(`The answer of FlowForge at ${server} was not read: ${message}. ${next}`);
  }
  if (writes && wasSent) {
    return failure(`The connection to FlowForge at ${server} was lost (${code}). ${MAY_HAVE_HAPPENED}`);
  }
  return failure(
    `FlowForge at ${server} is down or unreachable${code === 'ECONNREFUSED' ? ` (${code})` : `: ${message}`}. ` +
      'Ask the user to check that it is running and that FLOWFORGE_API_URL is right.',
  );
}

/** Explains an answer that is not a usable success. */
export function refused(request: RequestInfo, answer: Answer): ToolError {
  const { status } = answer;
  const error = errorBody.safeParse(parseAnswer(answer.text)).data?.error;
  if (!error) return failure(notFromFlowForge(request, answer));

  const message = error.message.replace(/Traceback \(most recent call last\).*/s, '').trim();
  const said = request.secrets.mask([message, ...error.details.validation_errors].join('; '));
  const reference = status >= 500 && error.correlation_id ? `, correlation ID ${error.correlation_id}` : '';
  const text = [
    `${clip(said, MAX_MESSAGE_LENGTH)} (HTTP ${status}${reference}).`,
    (status === 400 && malformedId(request)) || request.advice[status],
    nextStep(request, answer),
  ]
    .filter(Boolean)
    .join(' ');
  // FlowForge answers a malformed UUID with 400. For a read, that is reported like an unknown UUID.
  const missing = status === 404 || (status === 400 && request.path && !request.writes);
  return missing ? notFound(text) : failure(text);
}

/** Judges by the ID itself, since FlowForge's wording may change. */
function malformedId({ path = {} }: RequestInfo): string | undefined {
  const [name] = Object.entries(path).find(([name, id]) => LISTED_BY[name] && !UUID.test(id)) ?? [];
  return name && `The ${name} is not a UUID. Take \`id\` from ${LISTED_BY[name]}.`;
}

/** Explains a response from something other than FlowForge, such as a proxy. Its body is never passed on. */
function notFromFlowForge(request: RequestInfo, answer: Answer): string {
  const { status } = answer;
  const start = `The server at ${request.server} answered HTTP ${status}`;
  if (status >= 300 && status < 400) {
    return `${start}, a redirect, which is not followed. Ask the user to set FLOWFORGE_API_URL to the final address.`;
  }
  const next =
    (status === 401 ? request.advice[401] : nextStep(request, answer)) ??
    `Ask the user to check FLOWFORGE_API_URL.${status < 300 && request.writes ? ` ${MAY_HAVE_HAPPENED}` : ''}`;
  return `${start}, but not with FlowForge's JSON: it may be a proxy. ${next}`;
}

function nextStep({ writes }: RequestInfo, { status, retryAfter }: Answer): string | undefined {
  if (status === 410) return "The key's workspace was deleted. Ask the user for another key.";
  if (status === 429) return `Too many requests: try again ${retryAfter ? `in ${retryAfter} s` : 'later'}.`;
  if (status >= 500) return writes ? MAY_HAVE_HAPPENED : 'FlowForge is down or failing: try again later.';
  return undefined;
}
