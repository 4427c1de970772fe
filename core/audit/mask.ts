import { clip, isObject, type JsonObject, parsedOr } from '../model/json.js';
import { isSecret } from '../schema/secret-arguments.js';
import { isSecretName, nameOfField, replaceSecretsIn } from '../secrets/recognize.js';
import { replaceWellKnown } from '../secrets/tokens.js';

export const MASK = '(hidden)';
const CUT = '…';
const MAX_CHARACTERS = 4096;
const LONGEST_TEXT = 256;
const DEEPEST = 8;

/** Arguments for the audit trail: secrets masked by name and by `writeOnly`, and all cut to a few kilobytes. */
export function maskArguments(args: JsonObject, schema: JsonObject): unknown {
  let left = MAX_CHARACTERS;

  function visit(sent: unknown, path: readonly (string | number)[]): unknown {
    const value = typeof sent === 'string' ? parsedOr(sent) : sent;
    // Without its members, which are judged one by one below.
    const shape = Array.isArray(value) ? [] : isObject(value) ? {} : value;
    if (path.length > 0 && isSecret(schema, path, shape)) return MASK;
    left -= 8;
    if (typeof value === 'string')
      return spend(maskText(replaceWellKnown(value.slice(0, 4 * LONGEST_TEXT), MASK)));
    if (typeof value !== 'object' || value === null) return value;
    if (path.length >= DEEPEST) return CUT;
    const kept: [string, unknown][] = [];
    // Small values first, so that one long text cannot push an id out of the line.
    for (const key of isObject(value) ? bySize(value) : (value as unknown[]).keys()) {
      if (left <= 0) {
        kept.push([CUT, CUT]);
        break;
      }
      const inner = [...path, key];
      const isHidden = isSecretName(String(nameOfField(value, key)));
      kept.push([spend(clip(String(key), 80)), isHidden ? MASK : visit((value as JsonObject)[key], inner)]);
    }
    return Array.isArray(value) ? kept.map(([, element]) => element) : Object.fromEntries(kept);
  }

  function spend(text: string): string {
    left -= text.length;
    return text;
  }

  return visit(args, []);
}

/** A client's text, cut short and without a password in a URL or the like. */
export function maskText(text: string): string {
  return clip(
    replaceSecretsIn(text.slice(0, 4 * LONGEST_TEXT), 'setting', () => MASK),
    LONGEST_TEXT,
  );
}

function bySize(object: JsonObject): string[] {
  const isSmall = (value: unknown) =>
    typeof value === 'string' ? value.length <= 80 : typeof value !== 'object';
  const keys = Object.keys(object);
  return [...keys.filter((key) => isSmall(object[key])), ...keys.filter((key) => !isSmall(object[key]))];
}
