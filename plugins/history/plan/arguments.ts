// Checks a recorded call's arguments against a new schema, and concludes nothing from a value that was not kept.
import { clip, type DryTarget, type Unknown } from 'flowforge-mcp';
import type { KeptArguments, Missing } from './kept.js';
import { closedKeys, dependsOnValue, type Fields, type Path, readingAt, takes } from './schema.js';

export type Fit =
  /** The problems that the real arguments surely have. */
  | { readonly problems: readonly string[] }
  | {
      /** Repaired and checked, for the policies. */
      readonly args: Fields;
      readonly unknown: Unknown | undefined;
      /** A missing value that the schema's verdict depends on. */
      readonly needs: Missing | undefined;
    };

export async function checkKept(target: DryTarget, kept: KeptArguments): Promise<Fit> {
  const checked = await target.check(kept.value);
  const { schema, fixed } = target;
  const places = kept.missing.map((one) => {
    const fixedKeys = fixed.flatMap(({ path }) =>
      isSame(path.slice(0, -1), one.path) ? path.slice(-1) : [],
    );
    return new Place(schema, one.keys ? { ...one, keys: [...one.keys, ...fixedKeys] } : one);
  });
  const needs = places.find(({ matters }) => matters)?.missing;
  if ('value' in checked) return { args: checked.value, unknown: unknownOf(places, schema), needs };
  const causeOf = (problem: string) => places.find((place) => place.mayCause(problem, checked.isByCode));
  const problems = checked.problems.filter((problem) => problem !== 'and more.' && !causeOf(problem));
  if (problems.length > 0) return { problems };
  const args = await checked.others?.();
  const lost = [...Object.keys(kept.value), ...fixed.map(({ path: [key = ''] }) => key)];
  const unknown =
    args &&
    unknownOf(
      places,
      schema,
      lost.filter((key) => !Object.hasOwn(args, key)),
    );
  return {
    args: args ?? {},
    unknown: unknown ?? { members: new Map(), isOpen: true },
    needs: causeOf(checked.problems[0] as string)?.missing ?? needs,
  };
}

/** A missing value, with what the schema does there. */
class Place {
  /** Whether the made-up value may get another verdict than the real one. */
  readonly matters: boolean;
  private readonly reach: Path | undefined;
  private readonly schemas: readonly Fields[];

  constructor(
    schema: Fields,
    readonly missing: Missing,
  ) {
    const reading = readingAt(schema, missing.path);
    this.schemas = reading.schemas;
    this.matters = dependsOnValue(schema, reading, missing.type, missing.length);
    this.reach = this.matters ? reading.reach : undefined;
  }

  /** A problem begins with its place, as in `filter.state: missing`. */
  mayCause(problem: string, isByCode = false): boolean {
    const { path, keys } = this.missing;
    const isAt = (place: Path) => problem.startsWith(`${dotted(place) || 'arguments'}: `);
    const isBelow = (place: Path) => place.length === 0 || problem.startsWith(`${dotted(place)}.`);
    if (/^[^ ]*: unknown parameter\./.test(problem) && !this.reach) return false;
    // A refinement may read any value within its place, and a format is checked only by some schemas.
    const isAbove = path.some((_, depth) => isAt(path.slice(0, depth)));
    if (isByCode && (isAbove || isAt(path))) return true;
    if (!this.matters)
      return isAt(path) && takes(this.schemas, 'string') && this.schemas.some(({ format }) => format);
    if (isAbove || isAt(path)) return true;
    const isKept = (key: string) => isAt([...path, key]) || isBelow([...path, key]);
    return this.reach ? isBelow(this.reach) : isBelow(path) && !keys?.some(isKept);
  }
}

interface Node extends Unknown {
  members?: Map<string, Node | undefined>;
  isOpen?: boolean;
}

/** `lost` are the parameters that the check has not given back. */
function unknownOf(
  places: readonly Place[],
  schema: Fields,
  lost: readonly string[] = [],
): Unknown | undefined {
  if (places.length === 0) return undefined;
  const root: Node = {};
  for (const { path, keys } of places.map(({ missing }) => missing)) {
    const node = path.map(String).reduce(childOf, root);
    if (!keys) continue;
    const closed = closedKeys(schema, path);
    const others = (closed ?? []).map((key) => [key, { mayBeMissing: true }] as const);
    node.members = new Map([
      ...others,
      ...keys.map((key) => [key, undefined] as const),
      ...(node.members ?? []),
    ]);
    node.isOpen = closed === undefined;
  }
  for (const key of lost) root.members?.set(key, { mayBeMissing: true });
  return root;
}

function childOf(node: Node, key: string): Node {
  node.members ??= new Map();
  const child = node.members.get(key) ?? {};
  node.members.set(key, child);
  return child;
}

/** As a problem names a place. */
function dotted(path: Path): string {
  return path.map((step) => clip(String(step), 80)).join('.');
}

function isSame(one: Path, other: Path): boolean {
  return one.length === other.length && one.every((step, at) => step === other[at]);
}
