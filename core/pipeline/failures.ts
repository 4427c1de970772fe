// Turns what a plugin threw into a failure that is safe to send.
import { isNotFoundError, isRpcError, isToolError, type ToolError } from '../authoring/errors.js';
import { causesOf } from '../diagnostics/location.js';
import type { Entry, SecretMask } from '../model/entry.js';
import { parseJson } from '../model/exact-json.js';
import type { PluginHook } from '../model/hooks.js';
import type { Invocation } from '../model/invocation.js';
import { clip, type JsonObject } from '../model/json.js';
import { CODES, errorResult, Failure } from '../model/outcome.js';
import { bothMasks } from '../secrets/secrets.js';
import { logOfCall } from './call-log.js';
import { TimeoutError } from './deadline.js';
import type { CallSettings } from './host.js';
import { exactJson, ResultError, toJson } from './json-checks.js';
import { maskValue } from './masking.js';

// JSON takes up to six bytes for one character.
const MAX_BYTES_PER_CHARACTER = 6;
// This many characters of a message are kept however low the limit is, so that the host's own stay readable.
const SHORTEST_CUT = 2000;

interface Failed {
  readonly entry: Entry;
  readonly invocation: Pick<Invocation, 'signal' | 'params' | 'requestId'>;
  readonly settings: CallSettings;
  readonly sent?: JsonObject;
  readonly callSecrets?: SecretMask;
}

/** What the client may learn of a thrown value. An unexpected error goes to the log, under a reference. */
export function toFailure(run: Failed, thrown: unknown): Failure {
  if (run.invocation.signal.aborted) return forModel('cancelled', 'Cancelled.');
  try {
    const failure = expectedFailure(run, thrown);
    if (failure) return failure;
  } catch {
    // Reading the thrown value threw in turn, so it counts as unexpected.
  }
  const { listing, owner } = run.entry;
  const { requestId } = run.invocation;
  logOfCall(run.entry, requestId, run.sent, () => run.callSecrets).error(
    { reference: requestId, err: thrown },
    'a call failed',
  );
  const cause = causesOf(thrown);
  return forModel(
    'internal_error',
    `${listing.name} failed with an internal error. The server's log has it under reference ${requestId}.`,
    owner.unlogged?.mask(cause) ?? cause,
  );
}

/** The same for what a hook threw. `consequence` tells the client what became of the call. */
export function hookFailure(
  run: Failed,
  { owner }: PluginHook,
  thrown: unknown,
  consequence: string,
): Failure {
  const { entry, invocation, settings, sent, callSecrets } = run;
  // Its message may hold its own plugin's secrets, and those of the plugin whose call it saw.
  const failure = toFailure({ entry: { ...entry, owner }, invocation, settings, sent, callSecrets }, thrown);
  const message =
    failure.kind === 'internal_error'
      ? `${consequence}: a hook of the plugin "${owner.name}" failed. The server's log has it under reference ${invocation.requestId}.`
      : failure.message;
  const { secrets } = entry.owner;
  const { data, result, cause } = failure.details;
  const details = {
    ...failure.details,
    cause: cause === undefined ? undefined : `A hook of the plugin "${owner.name}" failed: ${cause}`,
    data: data && maskValue(data, secrets),
    result: result && maskValue(result, secrets),
  };
  return new Failure(failure.kind, secrets?.mask(message) ?? message, details);
}

function expectedFailure(
  { entry, invocation, settings, callSecrets }: Failed,
  thrown: unknown,
): Failure | undefined {
  if (thrown instanceof Failure) return thrown;
  if (!isToolError(thrown) && !isRpcError(thrown)) return undefined;
  const secrets = bothMasks(callSecrets, entry.owner.secrets);
  const said = String(thrown.message);
  const message = truncate(secrets?.mask(said) ?? said, settings.resultBytes);
  if (isRpcError(thrown)) {
    if (!Number.isSafeInteger(thrown.code)) return undefined;
    const { code, data } = thrown;
    if (data === undefined) return new Failure('error', message, { code });
    const json = exactJson(data);
    if (typeof json !== 'string') {
      // The code and the message still hold, and the client may act on them.
      const note = `The error's data is left out, as it cannot be sent as JSON: ${json.cause}.`;
      entry.owner.log.error({ [entry.kind]: entry.listing.name }, note);
      return new Failure('error', `${message} (${note})`, { code });
    }
    const fits = Buffer.byteLength(json) <= settings.resultBytes;
    return new Failure('error', message, {
      code,
      data: fits ? parseJson(secrets?.maskJson(json) ?? json) : undefined,
    });
  }
  if (isNotFoundError(thrown)) {
    const { uri } = invocation.params;
    const data = entry.kind === 'resource' && uri !== undefined ? { uri } : undefined;
    return new Failure('error', message, { code: CODES.invalidParams, data, isForModel: true });
  }
  if ((thrown as Error) instanceof ResultError)
    entry.owner.log.error({ [entry.kind]: entry.listing.name }, message);
  const failure = forModel((thrown as Error) instanceof TimeoutError ? 'timeout' : 'error', message);
  const meta = (thrown as ToolError)._meta;
  if (!meta) return failure;
  const _meta = maskValue(parseJson(toJson(entry.listing.name, meta)), secrets);
  return new Failure(failure.kind, message, {
    ...failure.details,
    result: { ...errorResult(failure), _meta },
  });
}

function truncate(message: string, limit: number): string {
  if (message.length <= SHORTEST_CUT || Buffer.byteLength(JSON.stringify(message)) <= limit) return message;
  const kept = clip(message, Math.min(SHORTEST_CUT, Math.floor(limit / MAX_BYTES_PER_CHARACTER)));
  return `${kept} (The rest of this message is left out: it is over limits.resultBytes, ${limit}.)`;
}

function forModel(kind: Failure['kind'], message: string, cause?: string): Failure {
  return new Failure(kind, message, { code: CODES.internal, isForModel: true, cause });
}
