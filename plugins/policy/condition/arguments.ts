// Finds where a server may read a call's arguments otherwise than a condition would.
import { posix } from 'node:path';
import type { Call } from 'flowforge-mcp';
import { parametersAt } from '../parameters.js';
import { ConditionError } from './problems.js';
import { argumentPathsIn, type Path, type Syntax } from './syntax.js';

type Fields = Readonly<Record<string, unknown>>;
type Schema = Record<string, unknown>;

const UNRESOLVED = /(^|[/\\])\.\.?([/\\]|$)|\/\//;

export class ArgumentReader {
  /** Each argument that the condition names, and each that holds one, as `['filter']` and `['filter', 'state']`. */
  readonly paths: readonly Path[];
  /** The arguments whose values it uses, with all that lies below. */
  private readonly whole: readonly Path[];
  /** By their loose spelling. */
  private readonly innerFields = new Map<string, string[]>();
  private readonly hasComputedKeys: boolean;

  constructor({ reads, innerFields, hasComputedKeys }: Syntax) {
    this.hasComputedKeys = hasComputedKeys;
    this.paths = argumentPathsIn(reads);
    const whole = reads.flatMap(({ path }) => (path[0] === 'args' ? [path.slice(1)] : []));
    this.whole =
      innerFields.size > 0 ? [...new Map(whole.map((path) => [JSON.stringify(path), path])).values()] : [];
    for (const field of innerFields)
      this.innerFields.set(loose(field), [...(this.innerFields.get(loose(field)) ?? []), field]);
  }

  /** The arguments with their defaults. Throws if they give a field in a way that the condition would miss. */
  read({ args, listing }: Pick<Call, 'args' | 'listing'>): Fields {
    const schema = listing.inputSchema ?? {};
    let filled = args;
    for (const path of this.paths) {
      checkField(args, path, schema);
      const field = path[0] as string;
      // A JSON Schema's default is left to the server. In a body it may not apply, as for a PATCH.
      const fallback = args[field] === undefined ? Object(schema.properties)[field]?.default : undefined;
      if (fallback !== undefined && fallback !== null) filled = { ...filled, [field]: fallback };
    }
    for (const path of this.whole) this.checkInner(valueAt(args, path), path, schema);
    return filled;
  }

  /** A path has no step for the items of a list. */
  private checkInner(value: unknown, path: Path, schema: Schema): void {
    if (Array.isArray(value)) for (const item of value) this.checkInner(item, path, schema);
    if (!hasFields(value)) return;
    for (const key of Object.keys(value)) {
      const fields = this.innerFields.get(loose(key));
      if (fields && !fields.includes(key)) refuseUndeclared(key, path, schema, `the field ${fields[0]}`);
      // What the condition cannot reach is the caller's own data, such as `env.PATH` beside `path`.
      if (fields || this.hasComputedKeys) this.checkInner(value[key], [...path, key], schema);
    }
  }
}

function checkField(args: Fields, path: Path, schema: Schema): void {
  const [above, field] = [path.slice(0, -1), path.at(-1) as string];
  const [parent, wanted] = [valueAt(args, above), loose(field)];
  if (hasFields(parent)) {
    for (const key of Object.keys(parent))
      if (key !== field && loose(key) === wanted)
        refuseUndeclared(key, above, schema, `args.${path.join('.')}`);
    return;
  }
  // `has()` is false for both, while a server may parse the one and go through the other.
  const items = [typeof parent === 'string' ? parsed(parent) : parent].flat();
  if (items.some((item) => hasFields(item) && Object.keys(item).some((key) => loose(key) === wanted)))
    throw new ConditionError(`args.${above.join('.')} is JSON text or a list, and not an object`);
}

function refuseUndeclared(key: string, above: Path, schema: Schema, meant: string): void {
  if (!parametersAt(schema, above).names.includes(key))
    throw new ConditionError(`${meant} was sent in another letter case or spelling`);
}

/** CEL's `startsWith`. For a prefix with a slash, it throws if resolving `..`, `.` or `//` would change the answer. */
export function startsWith(text: string, prefix: string): boolean {
  const answer = text.startsWith(prefix);
  if (prefix.includes('/') && UNRESOLVED.test(text) && resolved(text).startsWith(resolved(prefix)) !== answer)
    throw new ConditionError('a path has "..", "." or "//" in it');
  return answer;
}

/** A relative path gets a `./`, so that the prefix `./` fits those that stay in their folder. */
function resolved(path: string): string {
  const normal = posix.normalize(path.replaceAll('\\', '/'));
  return /^\.{0,2}\//.test(normal) ? normal : `./${normal}`;
}

/** To Go's decoder `Owner` is `owner`, and to protobuf's `dryRun` is `dry_run`. */
function loose(key: string): string {
  return key
    .toUpperCase()
    .toLowerCase()
    .replace(/(?!^)[-_]/g, '');
}

function valueAt(args: Fields, path: Path): unknown {
  return path.reduce((value: unknown, step) => Object(value)[step], args);
}

function hasFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
