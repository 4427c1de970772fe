// Turns an entry of a client's file into one for the config. Its variables stay variables.
import { isAbsolute, join, relative, sep } from 'node:path';
import { problemIn } from '../../client-files/entries.js';
import type { ClientFile } from '../../client-files/read.js';
import type { Restrictions } from '../../client-files/restrictions.js';
import { translate } from '../../client-files/translate.js';
import { defined } from '../../client-files/values.js';
import { fieldsOf, isJson, itemsOf, type Json } from '../../json.js';
import { optionsSchema } from '../../options-schema.js';
import type { Settings } from './settings.js';

/** These change how the client reaches the server, and mean nothing to the host. */
const CONNECTION_KEY =
  /helper$|^(authProviderType|target(Audience|ServiceAccount)|oauth_resource|bearer_token|sandbox)$/i;
/** Stands for a variable while the entry is translated. No option can hold a NUL. */
const MARK = /\0(\d+)\0/g;
/** An empty value there fails only that server, as it did in the client. */
const MAY_BE_EMPTY = ['env', 'headers'];
/** A variable with a default. */
const ALWAYS_SET = /^\w+:-/;

export interface Portable {
  /** As the config has it. */
  readonly written: Json;
  /** As the host would read that here and now. */
  readonly filled: Json;
  readonly variables: readonly string[];
  /** The keys that only the client can apply. */
  readonly dropped: readonly string[];
}

interface Reference {
  /** What is between the braces in a config. */
  readonly inside: string;
  readonly name?: string;
  readonly value?: string;
}

/** Gives the reason instead, if the host cannot serve it as the client does. `folder` is the config's. */
export function portable(
  given: Json,
  file: Settings,
  restrictions: Restrictions,
  folder: string,
): Portable | string {
  const references: Reference[] = [];
  const refer = (inside: string, value: string | undefined, name?: string) =>
    `\0${references.push({ inside, value, name }) - 1}\0`;
  const source = JSON.stringify(given);
  if (source.includes('\\u0000')) return 'it has a NUL character';
  if (/\$\{(user|caller):/.test(source)) return "it has a caller's own value. Move it by hand";
  if (file.isUserWide && !file.hasNoVariables && /\$\{workspace(Folder|Root)/.test(source))
    return `it follows the project that is open, through \${workspaceFolder}`;
  const { entry, unenforced, ignored } = translate(given, { ...file, refer }, restrictions);
  const unknown = [...unenforced, ...ignored.filter((key) => CONNECTION_KEY.test(key))];
  if (unknown.length > 0) return `the host cannot apply its ${unknown.join(', ')}`;
  const problem = problemIn(entry);
  if (problem) return problem.replace(/\. (Use|Set) [^;]*/g, '');

  for (const name of passedToContainer(entry))
    entry.env = { [name]: refer(name, process.env[name], name), ...fieldsOf(entry.env) };
  for (const key of ['cwd', 'envFile'])
    if (typeof entry[key] === 'string') entry[key] = pathFrom(folder, entry[key], file, references);
  const unset = new Set<string>();
  const variables = new Set<string>();
  const spell = (how: (reference: Reference, key: string) => string, plain = (text: string) => text) =>
    mapTexts(tidy(entry), (text, key) =>
      plain(text).replace(MARK, (_, index) => how(references[index] as Reference, key)),
    );
  const filled = spell(({ value = '' }) => value);
  const written = spell(
    ({ inside, name, value }, key) => {
      if (name) variables.add(name);
      // The host reads no variable of a disabled server.
      const isUnset = value === undefined && !entry.disabled;
      if (isUnset && !MAY_BE_EMPTY.includes(key)) unset.add(inside);
      // The client started it without this variable too.
      return `\${${inside}${isUnset ? ':-' : ''}}`;
    },
    (text) => text.replaceAll('${', () => '$${'),
  );
  if (unset.size > 0) return `${[...unset].join(', ')} is not set. Set it, and run this again`;
  if (/\$\\u0000\d/.test(JSON.stringify(entry))) return 'a config cannot have a "$" right before a variable';
  const { tools, required, disabled, ...options } = filled;
  const { error } = optionsSchema.safeParse(options);
  if (error)
    return error.issues
      .map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': '))
      .join('; ');
  // The client may not have what this shell has, and a missing value must not stop the other servers.
  const isOptional = !entry.disabled && references.some(({ inside }) => !ALWAYS_SET.test(inside));
  if (isOptional) written.required ??= false;
  return { written, filled, variables: [...variables], dropped: ignored };
}

/** `docker run -e NAME` passes on a variable that the client's environment gave it. The host gives only those named. */
function passedToContainer({ command, args }: Json): string[] {
  if (!/(^|[\\/])(docker|podman)(\.exe)?$/.test(String(command))) return [];
  const words = itemsOf(args).map(String);
  return words.filter(
    (word, at) =>
      /^(-e|--env)$/.test(words[at - 1] ?? '') && /^\w+$/.test(word) && Object.hasOwn(process.env, word),
  );
}

/** Relative if it is inside the config's folder, so that the project can be moved. */
function pathFrom(
  folder: string,
  path: string,
  { workspace }: ClientFile,
  references: readonly Reference[],
): string {
  const own = relative(workspace, path);
  // The path was resolved before its first variable had a value.
  if (isAbsolute(own.replace(MARK, (_, index) => references[index]?.value ?? ''))) return own;
  const inside = relative(folder, path);
  if (inside === '') return '.';
  return isAbsolute(inside) || inside.split(sep)[0] === '..'
    ? path
    : `./${join(inside).replaceAll(sep, '/')}`;
}

/** Without what a config need not say. */
function tidy({ type, cwd, disabled, ...rest }: Json): Json {
  const isEmpty = (value: unknown) => typeof value === 'object' && Object.keys(Object(value)).length === 0;
  return defined({
    type: type === 'stdio' ? undefined : type,
    ...Object.fromEntries(Object.entries(rest).filter(([, value]) => !isEmpty(value))),
    cwd: cwd === '.' ? undefined : cwd,
    disabled: disabled || undefined,
  });
}

/** `change` also gets the entry's key that a text is under. */
export function mapTexts(entry: Json, change: (text: string, key: string) => string): Json {
  const visit = (value: unknown, key?: string): unknown => {
    if (typeof value === 'string') return change(value, key ?? '');
    if (Array.isArray(value)) return value.map((item) => visit(item, key));
    if (!isJson(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, visit(item, key ?? name)]));
  };
  return visit(entry) as Json;
}
