// Makes the parts of `AuditDetails` that tell of a call: why it failed, its size, and its payloads.
import { credentialsOf } from '../model/accepted-callers.js';
import type { Kept } from '../model/audit-line.js';
import type { Caller } from '../model/caller.js';
import { digest } from '../model/digest.js';
import type { Entry, SecretMask } from '../model/entry.js';
import { stringifyJson } from '../model/exact-json.js';
import { isObject, type JsonObject, listOf } from '../model/json.js';
import { placeholdersIn } from '../model/personal.js';
import { maskOfSecretsIn, type Place, placeOf } from '../schema/secret-arguments.js';
import { bothMasks, Secrets } from '../secrets/secrets.js';
import { perCaller } from './caller.js';
import { keep, MASK, maskText, PAYLOAD } from './mask.js';
import type { Bounds } from './sizes.js';

const LONGEST_ERROR = 2000;
const WITHHELD = 'The message is withheld, as its call has too many secret arguments to mask.';
const RESULT: Bounds = { ...PAYLOAD, cutsFiles: true };

/** What is known of a request besides its line. Nothing here is masked yet. */
export interface Evidence {
  readonly caller?: Caller;
  /** What the request reached. */
  readonly entry?: Entry;
  /** The entry's arguments as they were sent. Plugins get only copies, so these never change. */
  readonly sent?: JsonObject;
  /** What the client got. It is read at once, as a plugin may change it later. */
  readonly result?: JsonObject;
  /** Why it failed. Default: the texts of a `result` with `isError`. */
  readonly error?: string;
  readonly isRepeat?: boolean;
  /** The request's own, as in `ctx.secrets`. */
  readonly secrets?: SecretMask;
}

const digests = new WeakMap<object, string>();
const secretsOf = perCaller((caller) =>
  credentialsOf(caller).reduce((all, one) => all.add(one), new Secrets()),
);

/** Why it failed, cut short and masked. */
export function errorIn(evidence: Evidence): string | undefined {
  const { entry, result, error = result?.isError === true ? messageIn(result, entry) : undefined } = evidence;
  if (error === undefined) return undefined;
  const secrets = outputSecrets(evidence);
  // In "token: expired", the word is the reason.
  const hide = (found: string, before: string) =>
    before.endsWith(': ') && /^[A-Za-z][a-z]*[.,:]?$/.test(found) ? found : MASK;
  return secrets === 'too many' ? WITHHELD : maskText(error, secrets, LONGEST_ERROR, hide);
}

/** A secret argument is not searched for in the others, or a caller could hide any of them by repeating it. */
export function argumentsIn(evidence: Evidence, bounds: Bounds): Kept | undefined {
  const { entry, sent } = evidence;
  return entry && sent && keep(sent, bounds, placeOf(entry.input.advertised), credentials(evidence));
}

export function resultIn(evidence: Evidence): Kept | undefined {
  const { entry, result } = evidence;
  if (!result) return undefined;
  const secrets = outputSecrets(evidence);
  if (secrets === 'too many') return { value: MASK, altered: [{ path: [], type: 'object' }] };
  return keep(result, RESULT, placeOfResult(entry?.listing.outputSchema), secrets);
}

/** The request's, the plugin's and the caller's. */
function credentials({ entry, secrets, caller }: Evidence): SecretMask | undefined {
  return [secrets, entry?.owner.unlogged, caller && secretsOf(caller)]
    .filter((one) => one?.isEmpty === false)
    .reduce(bothMasks, undefined)
    ?.forLog();
}

/** Those and the secret arguments, which an error or a result may repeat. */
function outputSecrets(evidence: Evidence): SecretMask | 'too many' | undefined {
  const { entry, sent } = evidence;
  const repeated = entry && sent && maskOfSecretsIn(entry.input.advertised, sent);
  return repeated === 'too many' ? repeated : bothMasks(credentials(evidence), repeated)?.forLog();
}

/** Changes whenever the entry's input schema does, as it is listed or as its plugin gave it, but for its wording. */
export function schemaDigestOf(entry: Pick<Entry, 'input' | 'original'>): string {
  let known = digests.get(entry);
  if (known === undefined) {
    const { advertised, fixed = [] } = entry.input;
    // A caller may lack a claim that a fixed value needs. The values themselves may be secrets.
    const claims = placeholdersIn(fixed.map(([, value]) => value));
    known = digest(withoutWording([advertised, entry.original.inputSchema, ...claims])).slice(0, 16);
    digests.set(entry, known);
  }
  return known;
}

/** A parameter that is called `title` stays, as its schema is no text. So does all of a value in the schema. */
function withoutWording(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(withoutWording);
  if (!isObject(schema)) return schema;
  const isWording = ([key, value]: [string, unknown]) =>
    key === 'examples'
      ? Array.isArray(value)
      : typeof value === 'string' && ['title', 'description'].includes(key);
  return Object.fromEntries(
    Object.entries(schema)
      .filter((field) => !isWording(field))
      .map(([key, value]) => [
        key,
        ['const', 'enum', 'default'].includes(key) ? value : withoutWording(value),
      ]),
  );
}

/** The characters of a result's texts and files, or of its structured content if that has more. */
export function charsOf({ content, contents, messages, completion, structuredContent }: JsonObject): number {
  let chars = 0;
  for (const part of listOf(content ?? contents ?? messages ?? Object(completion).values)) {
    const block = Object(part).content ?? part;
    const { text, data, blob, uri } = Object(Object(block).resource ?? block);
    chars += String(text ?? data ?? blob ?? uri ?? block).length;
  }
  return structuredContent === undefined ? chars : Math.max(chars, stringifyJson(structuredContent).length);
}

function messageIn({ content, structuredContent }: JsonObject, entry: Entry | undefined): string {
  const texts = listOf(content).flatMap((block) =>
    isObject(block) && block.type === 'text' ? block.text : [],
  );
  // A meta tool goes on to report its nested calls, with their arguments and results. They have lines of their own.
  const message = entry?.isMeta ? String(texts[0] ?? '').split('\n', 1)[0] : texts.join('\n');
  return message || (stringifyJson(structuredContent) ?? 'The tool failed, and gave no reason.');
}

/** The output schema is that of `structuredContent`, and of a text that repeats it as JSON. */
function placeOfResult(outputSchema: JsonObject | undefined): Place {
  if (!outputSchema) return placeOf();
  const { enter } = placeOf(outputSchema);
  const output: Place = { enter, isSecret: () => false };
  const around: Place = {
    enter: (key) => (key === 'structuredContent' || key === 'text' ? output : around),
    isSecret: () => false,
  };
  return around;
}
