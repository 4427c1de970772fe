// Makes the parts of `AuditDetails` that tell of a call: why it failed, its size, and its payloads.
import { credentialsOf } from '../model/accepted-callers.js';
import type { Kept } from '../model/audit-line.js';
import type { Caller } from '../model/caller.js';
import type { Origin } from '../model/context.js';
import type { Entry, SecretMask } from '../model/entry.js';
import { stringifyJson } from '../model/exact-json.js';
import { isObject, type JsonObject, listOf } from '../model/json.js';
import { perObject } from '../model/memoize.js';
import { withoutValues } from '../schema/problems.js';
import { maskOf, maskOfSecretsIn, type Place, placeOf } from '../schema/secret-arguments.js';
import { bothMasks, Secrets } from '../secrets/secrets.js';
import { keep, PAYLOAD } from './keep.js';
import { MASK, type Masks, maskText } from './mask.js';
import type { Bounds } from './sizes.js';

const LONGEST_ERROR = 2000;
const WITHHELD = 'The message is withheld, as it may repeat a secret argument.';
const RESULT: Bounds = { ...PAYLOAD, isResult: true };

/** What is known of a request besides its line. Nothing here is masked yet. */
export interface Evidence {
  readonly caller?: Caller;
  /** What the request reached. */
  readonly entry?: Entry;
  /** The entry's arguments as they were sent. Plugins get only copies, so these never change. */
  readonly sent?: JsonObject;
  /** Whether it had arguments that are no longer known, so that they cannot be masked in its output. */
  readonly lacksArguments?: boolean;
  /** What the client got. */
  readonly result?: JsonObject;
  /** Why it failed. Default: the texts of a `result` with `isError`. */
  readonly error?: string;
  readonly isRepeat?: boolean;
  /** The request's own, as in `ctx.secrets`. */
  readonly secrets?: SecretMask;
  /** The secret arguments of its nested calls, and the entries that those reached. */
  readonly nestedSecrets?: readonly string[];
  readonly origins?: readonly Origin[];
  readonly redact?: Masks['redact'];
}

/** Every request with the same key or token has the same `Caller`. */
const secretsOf = perObject((caller: Caller) =>
  credentialsOf(caller).reduce((all, one) => all.add(one), new Secrets()),
);

/** Why it failed, cut short and masked. */
export function errorIn(evidence: Evidence): string | undefined {
  const { entry, result, error = result?.isError === true ? messageIn(result, entry) : undefined } = evidence;
  if (error === undefined) return undefined;
  const secrets = outputSecrets(evidence);
  if (secrets === 'unknown') return WITHHELD;
  // A plain word after a colon is no secret: "token: expired" stays as it is.
  const hide = (found: string, before: string) =>
    before.endsWith(': ') && /^[A-Za-z][a-z]*[.,:]?$/.test(found) ? found : MASK;
  return maskText(withoutValues(error), { secrets, redact: evidence.redact, hide }, LONGEST_ERROR);
}

/** A masked copy of the arguments. A secret one is not searched for in the others, or a caller could hide any by repeating it. */
export function argumentsIn(evidence: Evidence, bounds: Bounds): Kept | undefined {
  const { entry, sent, redact } = evidence;
  if (!entry || !sent) return undefined;
  return keep(sent, bounds, placeOf(entry.input.advertised), { secrets: knownSecrets(evidence), redact });
}

/** A masked copy of the result. It has passed the `afterCall` hooks, so it is not redacted again. */
export function resultIn(evidence: Evidence): Kept | undefined {
  const { entry, result, origins, nestedSecrets } = evidence;
  if (!result) return undefined;
  // A meta tool such as `read_result` gives a part of an earlier call's result, whose secrets are not known here.
  const secrets = entry?.isMeta && origins && !nestedSecrets ? 'unknown' : outputSecrets(evidence);
  if (secrets === 'unknown') return { value: MASK, altered: [{ path: [], type: 'object' }] };
  return keep(result, RESULT, placeOfResult(entry?.listing.outputSchema), { secrets });
}

/** Masks the secrets of the request, of its nested calls, of the plugin and of the caller. */
export function knownSecrets({
  entry,
  secrets,
  caller,
  nestedSecrets = [],
}: Evidence): SecretMask | undefined {
  return [secrets, maskOf(nestedSecrets), entry?.owner.unlogged, caller && secretsOf(caller)]
    .filter((one) => one?.isEmpty === false)
    .reduce(bothMasks, undefined)
    ?.forLog();
}

/** `knownSecrets` and the secret arguments, which an error or a result may repeat. */
function outputSecrets(evidence: Evidence): SecretMask | 'unknown' | undefined {
  const { entry, sent, lacksArguments } = evidence;
  const repeated = entry && sent && maskOfSecretsIn(entry.input.advertised, sent);
  if (lacksArguments || repeated === 'too many') return 'unknown';
  const known = knownSecrets(evidence);
  return repeated ? bothMasks(known, repeated)?.forLog() : known;
}

/** The characters of a result's texts and files, or of its structured content if that has more. */
export function charsOf({ content, contents, messages, completion, structuredContent }: JsonObject): number {
  let chars = 0;
  let hasJson = false;
  for (const part of listOf(content ?? contents ?? messages ?? Object(completion).values)) {
    const block = Object(part).content ?? part;
    const { text, data, blob, uri } = Object(Object(block).resource ?? block);
    chars += String(text ?? data ?? blob ?? uri ?? block).length;
    // MCP asks for a text that repeats the structured content, which then need not be written out again.
    hasJson ||= structuredContent !== undefined && /^\{\s*"/.test(text ?? '');
  }
  if (structuredContent === undefined || hasJson) return chars;
  return Math.max(chars, stringifyJson(structuredContent).length);
}

function messageIn({ content, structuredContent }: JsonObject, entry: Entry | undefined): string {
  const texts = listOf(content).flatMap((block) =>
    isObject(block) && block.type === 'text' ? block.text : [],
  );
  // A meta tool goes on to report its nested calls, with their arguments and results. They have lines of their own.
  const message = entry?.isMeta ? String(texts[0] ?? '').split('\n\n', 1)[0] : texts.join('\n');
  return message || (stringifyJson(structuredContent) ?? 'The tool failed, and gave no reason.');
}

/** The output schema is that of `structuredContent`, and of a text that repeats it as JSON. */
function placeOfResult(outputSchema: JsonObject | undefined): Place {
  const { enter } = placeOf(outputSchema);
  const output: Place = { enter, isSecret: () => false };
  const around: Place = {
    enter: (key) => (key === 'structuredContent' || key === 'text' ? output : around),
    isSecret: () => false,
  };
  return around;
}
