// Masks a call's arguments for a person who must judge them. Unlike the audit trail's mask, it cuts nothing, and a
// caller cannot hide a script or a command behind a secret's name.
import { MASK } from '../audit/mask.js';
import type { Context } from '../model/context.js';
import { isObject, isPlainObject } from '../model/json.js';
import { elementSchema, propertySchema, type Variant } from '../schema/variant.js';
import { type VariantsOf, variantsIn } from '../schema/variant-reader.js';
import {
  isSecretName,
  isSecretSetting,
  looksLikeKey,
  nameOfField,
  replaceSecretsIn,
} from '../secrets/recognize.js';
import { loadTokenPattern, replaceWellKnown } from '../secrets/tokens.js';
import { RunContext } from './context.js';

/** A key or password, with no room for code. */
const CREDENTIAL = /^(?:(?:bearer|basic|token) )?[\w.~+/=@!#%^*:,?&$-]+$/i;
/** Within a text, a mask ends at the first character that could begin a command, a comment or another host. */
const IN_TEXT = /^[\w.~+/=@!%^-]+$|^[\w.~+/=%-]+/;

/** One place in the arguments. */
interface Place {
  readonly path: readonly string[];
  /** What each of the tool's schemas says of it. */
  readonly schemas: readonly { readonly variantsOf: VariantsOf; readonly variants: readonly Variant[] }[];
  /** The secret's name that it is under, if any, and whether the tool's author chose that name for it. */
  readonly secret?: { readonly name: string; readonly isDeclared: boolean };
  readonly isWriteOnly: boolean;
}

/** `args` are the call's, as JSON. Keys, switches and the shape of the arguments always show. */
export async function maskForReview(args: unknown, ctx: Context): Promise<unknown> {
  const { entry } = RunContext.runOf(ctx as RunContext);
  const maskOwn = (text: string) => entry.owner.unlogged?.mask(text) ?? text;
  await loadTokenPattern();

  function visit(value: unknown, place: Place): unknown {
    if (Array.isArray(value)) return value.map((item, index) => visit(item, enter(place, index)));
    if (isPlainObject(value))
      return Object.fromEntries(
        Object.keys(value).map((key) => [key, visit(value[key], enter(place, key, nameOfField(value, key)))]),
      );
    if (typeof value !== 'string' && typeof value !== 'number' && !isObject(value)) return value;
    if (isHidden(String(value), place, ctx.isFixed(place.path.join('.')))) return MASK;
    return typeof value === 'string' ? maskWithin(replaceWellKnown(maskOwn(value), MASK)) : value;
  }

  // A fixed parameter is only in the second.
  const schemas = [entry.input.advertised, entry.original.inputSchema ?? {}].map((schema) => {
    const variantsOf = variantsIn(schema);
    return { variantsOf, variants: variantsOf([schema]) };
  });
  return visit(args, { path: [], schemas, isWriteOnly: false });
}

function enter(outer: Place, key: string | number, label: PropertyKey = key): Place {
  const schemas = outer.schemas.map(({ variantsOf, variants }) => ({
    variantsOf,
    variants: variantsOf(
      variants.map((one) => (typeof key === 'number' ? elementSchema(one, key) : propertySchema(one, key))),
    ),
  }));
  const some = (place: Pick<Place, 'schemas'>, test: (variant: Variant) => unknown) =>
    place.schemas.some(({ variants }) => variants.some(test));
  const name = String(label).replace(/(?:confirm|confirmation|again|repeat)$/i, '');
  const isDeclared = label === key && some(outer, ({ properties }) => properties?.has(String(key)));
  const inherited =
    typeof key === 'number' ? outer.secret : outer.secret && { ...outer.secret, isDeclared: false };
  // In `credentials: { user, password }` the author has said which part is the secret.
  const secret = isSecretName(name) ? { name, isDeclared } : isDeclared ? undefined : inherited;
  const isWriteOnly = outer.isWriteOnly || some({ schemas }, ({ writeOnly }) => writeOnly);
  return { path: [...outer.path, String(key)], schemas, secret, isWriteOnly };
}

function isHidden(text: string, { path, secret, isWriteOnly }: Place, isFixed: boolean): boolean {
  if (isWriteOnly) return true;
  if (isFixed) return secret !== undefined || isSecretSetting(path.at(-1) ?? '', text);
  // `secret_scanning: disabled` is a choice, and `files: { "token.sh": … }` a script.
  return (
    secret !== undefined && isSecretSetting(secret.name, text) && (secret.isDeclared || CREDENTIAL.test(text))
  );
}

function maskWithin(text: string): string {
  return replaceSecretsIn(text, 'argument', (secret, start) => {
    // It may be a flag, a path or a word of its own, as in `rm token: -rf` or `drop bearer customers`.
    const isOperand = /^[-/.~]/.test(secret) || (/\s/.test(text.charAt(start - 1)) && !/\d/.test(secret));
    return isOperand && !looksLikeKey(secret) ? secret : secret.replace(IN_TEXT, MASK);
  });
}
