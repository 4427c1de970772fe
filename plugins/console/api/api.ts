// The one check that every JSON route of the console passes.
import {
  holdsScopes,
  inject,
  parseJson,
  type RouteContext,
  Service,
  stringifyJson,
  ToolError,
  type z,
} from 'flowforge-mcp';
import { isSameSecret } from '../session/tokens.js';
import { type SignedIn, Users } from '../session/users.js';
import { withHeaders } from '../shell/headers.js';
import type { Right } from './session-types.js';

/** Whoever is using the console. */
export interface ConsoleUser extends SignedIn {
  can(right: Right): boolean;
}

/** A failure that the user reads, with its HTTP status. */
export class ApiError extends ToolError {
  constructor(
    readonly status: number,
    message: string,
    /** Sent beside `error`. */
    readonly more: object = {},
  ) {
    super(message);
  }
}

@Service()
export class Api {
  constructor(@inject(Users) private readonly users: Users) {}

  /**
   * Runs `work` for a signed-in user who has the right, or for `'any'` whatever their rights. It may return a
   * `Response`; anything else is sent as JSON. A `ToolError` gives `{ error }`, with its `status` or 400.
   */
  respond(
    request: Request,
    outer: RouteContext,
    needed: Right | 'any',
    work: (user: ConsoleUser) => unknown,
  ): Promise<Response> {
    return this.respondToAnyone(request, outer, async () => {
      const found = await this.users.find(request, outer);
      if (!('ctx' in found)) throw new ApiError(401, 'Sign in to use the console.', { signIn: found });
      const { ctx, name, signedInWith, csrf } = found;
      if (!isRead(request)) {
        // A link's user is no caller, so the line would name nobody.
        outer.audit({ signedInWith, user: signedInWith === 'link' ? name : undefined });
        if (csrf && !isSameSecret(request.headers.get('x-csrf-token') ?? '', csrf))
          throw new ApiError(403, 'This page is out of date, so nothing was changed. Reload it.');
      }
      const lacking = (right: Right) =>
        [...new Set(['console:read', `console:${right}`])].filter((scope) => !holdsScopes(ctx, [scope]));
      const missing = needed === 'any' ? [] : lacking(needed);
      if (missing.length > 0) {
        outer.audit({ missingScopes: missing });
        throw new ApiError(403, `This needs the scope${missing[1] ? 's' : ''} ${missing.join(' and ')}.`);
      }
      return work({ ...found, can: (right) => lacking(right).length === 0 });
    });
  }

  /** As `respond`, for the request that signs someone in. */
  async respondToAnyone(request: Request, ctx: RouteContext, work: () => unknown): Promise<Response> {
    try {
      checkSource(request);
      const answer = await work();
      return withHeaders(isResponse(answer) ? answer : json(answer ?? {}));
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      const { status = 400, more } = error as Partial<ApiError>;
      return withHeaders(json({ error: ctx.secrets.mask(error.message), ...more }, status));
    }
  }
}

/** The request's JSON body. One that does not fit the schema gives a 400. */
export async function readJson<Schema extends z.ZodType>(
  request: Request,
  schema: Schema,
): Promise<z.output<Schema>> {
  const body = await request
    .text()
    .then((text) => parseJson(text))
    .catch(() => Promise.reject(new ApiError(400, 'The body is not JSON.')));
  const { data, error } = schema.safeParse(body);
  if (!error) return data;
  const [{ path, message }] = error.issues as [z.core.$ZodIssue];
  throw new ApiError(400, path.length > 0 ? `${path.join('.')}: ${message}` : message);
}

function isRead({ method }: Request): boolean {
  return method === 'GET' || method === 'HEAD';
}

/** The host refuses other origins under `/console`, but lets a link be followed. No link may lead to data. */
function checkSource(request: Request): void {
  const { headers } = request;
  if (!['same-origin', 'none'].includes(headers.get('sec-fetch-site') ?? 'none'))
    throw new ApiError(403, "Only the console's own pages may use this.");
  // No form can send this type.
  if (!isRead(request) && !/^application\/json\s*(;|$)/i.test(headers.get('content-type') ?? ''))
    throw new ApiError(415, 'Send Content-Type: application/json.');
}

function json(value: unknown, status = 200): Response {
  return new Response(stringifyJson(value), { status, headers: { 'content-type': 'application/json' } });
}

/** Not by `instanceof`, since the HTTP server replaces the global class. */
function isResponse(value: unknown): value is Response {
  return typeof (value as Response | undefined)?.arrayBuffer === 'function';
}
