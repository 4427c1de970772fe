// Keeps the keys of an argument from setting another parameter or field, which the operator may have fixed.
import { ToolError } from 'flowforge-mcp';
import { asList, asObject, isObject, type JsonObject, own } from '../json.js';
import { gather } from '../schema/parts.js';

/** Parts of a name after these many are not compared. */
const MAX_PARTS = 16;

/** Names of parameters or fields, compared as the most lenient servers compare them. */
export class Names {
  private readonly whole = new Map<string, string>();
  private readonly beginnings = new Map<string, string>();

  constructor(names: Iterable<string>) {
    for (const name of names) {
      for (const reading of readingsOf(name)) {
        this.whole.set(reading.at(-1) as string, name);
        for (const beginning of reading) this.beginnings.set(beginning, name);
      }
    }
  }

  /** One that a server may set, replace or add to when it is sent `name`: `tenant` for `Tenant` or `tenant[0]`. */
  setBy(name: string): string | undefined {
    if (this.whole.size === 0) return undefined;
    for (const reading of readingsOf(name)) {
      const around = reading.slice(1).find((beginning) => this.whole.has(beginning));
      const found =
        around === undefined ? this.beginnings.get(reading.at(-1) as string) : this.whole.get(around);
      if (found !== undefined) return found;
    }
    return undefined;
  }
}

/** The ways to read a name as a path. Each is the list of its beginnings: '', '[a', '[a[b' for `a[b]` or `a.b`. */
function readingsOf(name: string): string[][] {
  const folded = (name.split('\0', 1)[0] as string).trim().toUpperCase().toLowerCase();
  // PHP turns these into underscores, up to the first pair of brackets.
  const end = folded.includes(']') ? Math.max(folded.indexOf('['), 0) : folded.length;
  const inPhp = folded.slice(0, end).replace(/[ .[]/g, '_') + folded.slice(end);
  return [...new Set([folded, inPhp])].map((text) => {
    const beginnings = [''];
    for (const part of text.split(/[[\].]+/, MAX_PARTS))
      if (part) beginnings.push(`${beginnings.at(-1)}[${part}`);
    return beginnings;
  });
}

/** A parameter, or a field of a form. */
export interface Owner {
  readonly name: string;
  /** What the caller knows it as. */
  readonly label: string;
  readonly schemas: readonly unknown[];
  /** Its value, unless that is sent as JSON or as a file. */
  readonly value?: unknown;
  /** Whether an object is sent as its keys alone, without this name. */
  readonly isExploded: boolean;
  /** The names that this call sends for it, not encoded. */
  readonly sent: readonly string[];
}

/** Refuses a name that comes from an object's keys and would set another owner, or one of `others`. */
export function refuseClashes(owners: readonly Owner[], others: readonly string[]): void {
  for (const owner of owners) {
    refuseNestedAliases(owner.label, owner.value, owner.schemas);
    const chosen = owner.sent.filter((name) => name !== owner.name);
    if (chosen.length === 0) continue;
    const rest = owners.filter((other) => other !== owner);
    const itself = new Names([owner.name]);
    // If a document has both `filter` and `filter[tag]`, all under the second is under the first too.
    const isAround = (name: string) =>
      !owner.isExploded && name.length <= owner.name.length && itself.setBy(name) !== undefined;
    const near = new Names(
      rest.flatMap(({ name, sent }) => [name, ...sent]).filter((name) => !isAround(name)),
    );
    const far = new Names([...others, ...rest.flatMap(explodedKeysOf)].filter((name) => !isAround(name)));
    const declared = new Set(explodedKeysOf(owner));
    for (const name of chosen) {
      const taken = near.setBy(name) ?? (declared.has(name) ? undefined : far.setBy(name));
      if (taken !== undefined) throw clash(owner.label, taken);
    }
  }
}

export function explodedKeysOf({ isExploded, schemas }: Owner): string[] {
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
  const names = new Names(undeclared.length > 0 ? [...declared.keys(), ...others] : []);
  for (const key of undeclared) {
    const taken = names.setBy(key);
    if (taken !== undefined) throw clash(label, taken);
  }
}

/** The same at every depth, for a value whose keys are all written out. */
function refuseNestedAliases(label: string, value: unknown, schemas: readonly unknown[]): void {
  if (typeof value !== 'object' || value === null || schemas.length === 0) return;
  const forms = formsOf(schemas);
  if (Array.isArray(value)) {
    const items = forms.flatMap((form) => [...asList(form.prefixItems), ...asList(form.items)]);
    for (const item of value) refuseNestedAliases(label, item, items);
  } else if (isObject(value)) {
    refuseAliases(label, value, schemas);
    for (const [key, member] of Object.entries(value)) {
      const inner = forms.flatMap((form) =>
        asList(own(asObject(form.properties), key) ?? form.additionalProperties),
      );
      refuseNestedAliases(`${label}.${key}`, member, inner);
    }
  }
}

/** The properties that any branch of these schemas declares, each with its schemas. */
export function propertiesOf(schemas: readonly unknown[]): Map<string, unknown[]> {
  return gather(formsOf(schemas), 'properties');
}

function formsOf(schemas: readonly unknown[]): JsonObject[] {
  return schemas
    .filter(isObject)
    .flatMap((schema) => [schema, ...formsOf([schema.anyOf, schema.allOf, schema.then, schema.else].flat())]);
}

function clash(label: string, taken: string): ToolError {
  return new ToolError(
    `${label} cannot set ${taken.slice(0, 200)}: that is another parameter. Leave that key out.`,
  );
}
