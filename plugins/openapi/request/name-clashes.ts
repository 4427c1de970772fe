// Keeps the keys of an object argument from setting another parameter or field, which the operator may have fixed. For
// example, an exploded `filter: { Tenant: 'b' }` must not override the query parameter `tenant`.
import { ToolError } from 'flowforge-mcp';
import { asList, asObject, isObject, type JsonObject, own } from '../json.js';
import { collectByName } from '../schema/parts.js';

/** Only this many segments of a name, as in `a[b][c]`, are compared. */
const MAX_PARTS = 16;

/** Names of parameters or fields, compared as the most lenient servers compare them. */
export class LenientNameSet {
  private readonly whole = new Map<string, string>();
  private readonly prefixes = new Map<string, string>();

  constructor(names: Iterable<string>) {
    for (const name of names) {
      for (const path of prefixListsOf(name)) {
        this.whole.set(path.at(-1) as string, name);
        for (const prefix of path) this.prefixes.set(prefix, name);
      }
    }
  }

  /** The name in this set that a server may change when it is sent `name`: `tenant` for `Tenant` or `tenant[0]`. */
  setBy(name: string): string | undefined {
    if (this.whole.size === 0) return undefined;
    for (const path of prefixListsOf(name)) {
      const ancestor = path.slice(1).find((prefix) => this.whole.has(prefix));
      const found =
        ancestor === undefined ? this.prefixes.get(path.at(-1) as string) : this.whole.get(ancestor);
      if (found !== undefined) return found;
    }
    return undefined;
  }
}

/** The ways a server may read a name as a path, each as a list of prefixes: '', '[a', '[a[b' for `a[b]` or `a.b`. */
function prefixListsOf(name: string): string[][] {
  const folded = (name.split('\0', 1)[0] as string).trim().toUpperCase().toLowerCase();
  // PHP turns these into underscores, up to the first pair of brackets.
  const end = folded.includes(']') ? Math.max(folded.indexOf('['), 0) : folded.length;
  const inPhp = folded.slice(0, end).replace(/[ .[]/g, '_') + folded.slice(end);
  return [...new Set([folded, inPhp])].map((text) => {
    const prefixes = [''];
    for (const part of text.split(/[[\].]+/, MAX_PARTS))
      if (part) prefixes.push(`${prefixes.at(-1)}[${part}`);
    return prefixes;
  });
}

/** A parameter, or a field of a form. */
export interface NamedInput {
  readonly name: string;
  /** Its name in the tool, for error messages. */
  readonly label: string;
  readonly schemas: readonly unknown[];
  /** Its value, unless that is sent as JSON or as a file. */
  readonly value?: unknown;
  /** Whether an object is sent as its keys alone, without this name. */
  readonly isExploded: boolean;
  /** The names that this call sends for it, not encoded. */
  readonly sent: readonly string[];
}

/** Refuses a name that comes from an object's keys and would set another input, or one of `others`. */
export function refuseClashes(inputs: readonly NamedInput[], others: readonly string[]): void {
  for (const input of inputs) {
    refuseNestedAliases(input.label, input.value, input.schemas);
    const chosen = input.sent.filter((name) => name !== input.name);
    if (chosen.length === 0) continue;
    const rest = inputs.filter((other) => other !== input);
    const itself = new LenientNameSet([input.name]);
    // If a document has both `filter` and `filter[tag]`, every key of the second is also under the first. That is no
    // clash.
    const isAncestor = (name: string) =>
      !input.isExploded && name.length <= input.name.length && itself.setBy(name) !== undefined;
    const siblingNames = new LenientNameSet(
      rest.flatMap(({ name, sent }) => [name, ...sent]).filter((name) => !isAncestor(name)),
    );
    const otherNames = new LenientNameSet(
      [...others, ...rest.flatMap(explodedKeysOf)].filter((name) => !isAncestor(name)),
    );
    const declared = new Set(explodedKeysOf(input));
    for (const name of chosen) {
      const taken = siblingNames.setBy(name) ?? (declared.has(name) ? undefined : otherNames.setBy(name));
      if (taken !== undefined) throw clash(input.label, taken);
    }
  }
}

export function explodedKeysOf({ isExploded, schemas }: NamedInput): string[] {
  return isExploded ? [...propertiesOf(schemas).keys()] : [];
}

/** Refuses an undeclared key that would set a declared one beside it, or one of `others`. */
export function refuseAliases(
  label: string,
  value: JsonObject,
  schemas: readonly unknown[],
  others: readonly string[] = [],
): void {
  const declared = propertiesOf(schemas);
  const undeclared = Object.keys(value).filter((key) => !declared.has(key));
  const names = new LenientNameSet(undeclared.length > 0 ? [...declared.keys(), ...others] : []);
  for (const key of undeclared) {
    const taken = names.setBy(key);
    if (taken !== undefined) throw clash(label, taken);
  }
}

/** Applies `refuseAliases` at every depth of a value. */
function refuseNestedAliases(label: string, value: unknown, schemas: readonly unknown[]): void {
  if (typeof value !== 'object' || value === null || schemas.length === 0) return;
  const branches = withBranches(schemas);
  if (Array.isArray(value)) {
    const items = branches.flatMap((branch) => [...asList(branch.prefixItems), ...asList(branch.items)]);
    for (const item of value) refuseNestedAliases(label, item, items);
  } else if (isObject(value)) {
    refuseAliases(label, value, schemas);
    for (const [key, member] of Object.entries(value)) {
      const inner = branches.flatMap((branch) =>
        asList(own(asObject(branch.properties), key) ?? branch.additionalProperties),
      );
      refuseNestedAliases(`${label}.${key}`, member, inner);
    }
  }
}

/** The properties that any branch of these schemas declares, each with its schemas. */
export function propertiesOf(schemas: readonly unknown[]): Map<string, unknown[]> {
  return collectByName(withBranches(schemas), 'properties');
}

function withBranches(schemas: readonly unknown[]): JsonObject[] {
  return schemas
    .filter(isObject)
    .flatMap((schema) => [
      schema,
      ...withBranches([schema.anyOf, schema.allOf, schema.then, schema.else].flat()),
    ]);
}

function clash(label: string, taken: string): ToolError {
  return new ToolError(
    `${label} cannot set ${taken.slice(0, 200)}: that is another parameter. Leave that key out.`,
  );
}
