// Splits a secret into the parts that a server may echo on their own.
import { LONG_SECRET } from './encodings.js';

/** A shorter setting would match ordinary text. */
export const SHORTEST_SETTING = 4;
const SHORTEST_LINE = 16;
/** Enough for the lines of a 4,096-bit key. */
const MAX_PARTS = 64;

/**
 * The secret and its parts: the token after "Bearer", a Basic password, cookie values, list items and a key's lines.
 */
export function partsOf(given: string): string[] {
  const secret = given.trim();
  const [, scheme, rest = secret] =
    /^(bearer|basic|token|bot|api-?key|digest|oauth|ssws) +(.+)$/i.exec(secret) ?? [];
  const pair = scheme?.toLowerCase() === 'basic' ? Buffer.from(rest, 'base64').toString() : '';
  const [user = '', ...password] = pair.split(':');
  const inner = [rest, pair, password.join(':') || user].filter(({ length }) => length >= SHORTEST_SETTING);
  const cookies = Array.from(
    rest.matchAll(/(?:^|[;, ])[\w.-]+="?([^;,"\s=][^;,"\s]*)/g),
    ([, value = '']) => value,
  );
  const items =
    /^[^\s"{]+$/.test(rest) && !rest.includes('://')
      ? rest.split(',').map((item) => item.replace(/^[^:]*:/, ''))
      : [];
  const lines = secret
    .split(/\s*\n\s*/)
    .filter((line) => line.length >= SHORTEST_LINE && !line.includes('-----'));
  const values = [...cookies, ...items].filter(({ length }) => length >= LONG_SECRET);
  return [...new Set([secret, ...inner, ...values, ...lines])].filter(Boolean).slice(0, MAX_PARTS);
}
