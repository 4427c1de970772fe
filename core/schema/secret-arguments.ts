// Finds the secrets in a call's arguments, by their names and by `writeOnly` or `format: password` in the schema.

import { isObject, type JsonObject, parsedOr, textsIn, typeOf } from '../model/json.js';
import { perObject } from '../model/memoize.js';
import { isSecretName, nameOfField, replaceSecretsIn } from '../secrets/recognize.js';
import { Secrets } from '../secrets/secrets.js';
import type { Path } from './path.js';
import { elementSchema, propertySchema, takes, type Variant } from './variant.js';
import { type VariantsOf, variantsIn } from './variant-reader.js';

/** JSON inside a string can nest deeper than a message may. Anything below this depth counts as a secret. */
const DEEPEST = 200;
/** A list may have any number of misshapen items, so `holdsSecret` runs once for each variant. */
const holdsSecretCache = new WeakMap<Variant, boolean>();
/** Most schemas mark nothing as secret, and need not be followed. */
const hasSecrets = perObject((root: JsonObject) => /"writeOnly"|"password"/.test(JSON.stringify(root)));

// Each secret is searched for in every text, and the caller chooses their number and length, so both are bounded.
export const MAX_SECRETS = 50;
/** A longer secret counts as several. */
const PIECE = /.{1,4096}/gs;

/** One place in a value, as its schema sees it. */
export interface Place {
  readonly enter: (key: string | number) => Place;
  /** Whether the schema makes this value a secret as a whole. */
  readonly isSecret: (value: unknown) => boolean;
}

const ANYWHERE: Place = { enter: () => ANYWHERE, isSecret: () => false };

/** The top of a value of this schema. */
export function placeOf(root?: JsonObject): Place {
  if (!root || !hasSecrets(root)) return ANYWHERE;
  const variantsOf = variantsIn(root);
  const place = (variants: readonly Variant[]): Place => ({
    enter: (key) => place(variantsOf(schemasAt(variants, key))),
    isSecret: (value) =>
      variants.some(({ writeOnly }) => writeOnly) || isMisshapenSecret(value, variants, variantsOf),
  });
  return place(variantsOf([root]));
}

/** The texts of a call's secret arguments. */
export function secretTextsIn(root: JsonObject, args: JsonObject): string[] {
  return secretsIn(root, [], args)
    .flatMap((value) => (typeof value === 'number' ? String(value) : textsIn(value).map(([, text]) => text)))
    .flatMap((text) => text.match(PIECE) ?? []);
}

/** Masks a call's secret arguments in a text that repeats them. `undefined` if it has none. */
export function maskOfSecretsIn(root: JsonObject, args: JsonObject): Secrets | 'too many' | undefined {
  const texts = new Set(secretTextsIn(root, args));
  return texts.size > MAX_SECRETS ? 'too many' : maskOf(texts);
}

export function maskOf(texts: Iterable<string>): Secrets | undefined {
  let secrets: Secrets | undefined;
  for (const secret of texts) secrets = (secrets ?? new Secrets()).addNamed({ secret });
  return secrets;
}

/** Whether the argument at this path is a secret, by its name or its schema, or `value` has a field that is. */
export function isSecret(root: JsonObject, path: Path, value?: unknown): boolean {
  return secretsIn(root, path, value, false).length > 0;
}

/** The secret values in an argument. With `inText`, also secrets inside strings, such as a URL's password. */
export function secretsIn(root: JsonObject, path: Path, value: unknown, inText = true): unknown[] {
  const variantsOf = variantsIn(root);
  const found: unknown[] = [];
  const visit = (variants: readonly Variant[], step: number, sent: unknown): void => {
    if (step > DEEPEST || variants.some(({ writeOnly }) => writeOnly)) return void found.push(sent);
    const enter = (key: PropertyKey, child: unknown, name = key) => {
      if (typeof name === 'string' && isSecretName(name)) return void found.push(child);
      visit(variantsOf(schemasAt(variants, key)), step + 1, child);
    };
    const next = path[step];
    if (next !== undefined) return void enter(next, sent);
    const inner = typeof sent === 'string' ? parsedOr(sent) : sent;
    if (isMisshapenSecret(inner, variants, variantsOf)) found.push(inner);
    else if (Array.isArray(inner)) for (const [index, element] of inner.entries()) enter(index, element);
    else if (isObject(inner))
      for (const key of Object.keys(inner)) enter(key, inner[key], nameOfField(inner, key));
    else if (typeof inner === 'string' && inText)
      replaceSecretsIn(inner, 'argument', (one) => String(found.push(one)));
  };
  visit(variantsOf([root]), 0, value);
  return found;
}

function schemasAt(variants: readonly Variant[], key: PropertyKey): unknown[] {
  return variants.map((variant) =>
    typeof key === 'number' ? elementSchema(variant, key) : propertySchema(variant, String(key)),
  );
}

/** A value of the wrong type is secret as a whole if its schema has a secret field, since any part could be that. */
function isMisshapenSecret(value: unknown, variants: readonly Variant[], variantsOf: VariantsOf): boolean {
  const type = typeOf(value);
  if (!['string', 'array', 'object'].includes(type) || variants.some((one) => takes(one, type))) return false;
  return variants.some((variant) => {
    if (!holdsSecretCache.has(variant)) holdsSecretCache.set(variant, holdsSecret(variant, variantsOf));
    return holdsSecretCache.get(variant);
  });
}

function holdsSecret(outer: Variant, variantsOf: VariantsOf): boolean {
  const within = new Set([outer]);
  for (const { writeOnly, properties, others, prefixItems, items } of within) {
    if (writeOnly) return true;
    for (const schema of [...(properties?.values() ?? []), others, ...prefixItems, items])
      for (const variant of variantsOf([schema])) within.add(variant);
  }
  return false;
}
