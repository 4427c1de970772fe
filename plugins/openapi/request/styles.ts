// Serializes a value in one of OpenAPI's parameter styles, such as `form`, `matrix` or `deepObject`.
import { ToolError } from 'flowforge-mcp';
import { TOKEN } from '../http.js';
import { isObject } from '../json.js';
import type { Style } from '../tool/endpoint.js';

/** A name and a value, both encoded already. */
export type Pair = readonly [string, string];
export type Encode = (text: string) => string;

const DELIMITERS = new Map([
  ['spaceDelimited', ' '],
  ['tabDelimited', '\t'],
  ['pipeDelimited', '|'],
]);

export const verbatim: Encode = (text) => text;

export const percentEncode: Encode = (text) => {
  if (/\p{Surrogate}/u.test(text)) throw new ToolError('An argument holds half of a Unicode character.');
  return encodeURIComponent(text);
};

/** For `allowReserved`. What would end the value or change its meaning stays encoded: `& # + ; %`. */
const keepReserved: Encode = (text) =>
  percentEncode(text).replace(/%(3A|2F|3F|40|24|2C|3D|5B|5D)/g, decodeURIComponent);

/** The same in a path, where `/`, `?` and brackets would change its meaning, and `&` and `+` do not. */
export const keepReservedInPath: Encode = (text) =>
  percentEncode(text).replace(/%(3A|40|24|2C|3D|26|2B)/g, decodeURIComponent);

/** `style: cookie` encodes nothing, so what would end a cookie is refused. */
const cookieValue: Encode = (text) => {
  if (/^("?)[!#-+\--:<-[\]-~]*\1$/.test(text)) return text;
  throw new ToolError(
    'A cookie is ASCII text without a space or any of " , ; \\. Encode the value as the API asks.',
  );
};

const cookieName: Encode = (text) => {
  if (TOKEN.test(text)) return text;
  throw new ToolError(`${JSON.stringify(text.slice(0, 80))} cannot be the name of a cookie.`);
};

export function scalarText(value: unknown): string {
  if (value === null) return '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** A value in a path or a header: the styles `simple`, `label` and `matrix`. */
export function expand(name: string, value: unknown, { style, explode }: Style, encode: Encode): string {
  const joined = () => flatTexts(value, encode).join(delimiter(style, encode));
  if (style === 'matrix') {
    return pairs(name, value, { style: 'form', explode, allowReserved: false }, encode)
      .map(([key, text]) => (text === '' ? `;${key}` : `;${key}=${text}`))
      .join('');
  }
  const lead = style === 'label' ? '.' : '';
  if (!explode) return lead + joined();
  const items = isObject(value)
    ? members(value, encode).map((pair) => pair.join('='))
    : flatTexts(value, encode);
  return lead + items.join(lead || ',');
}

/** A value in a query, a cookie or a form: `form`, `deepObject` and the delimited styles. */
export function pairs(name: string, value: unknown, how: Style, encoding: Encode): Pair[] {
  const isCookie = how.style === 'cookie';
  const encodeName = isCookie ? cookieName : encoding;
  const encode = isCookie
    ? cookieValue
    : how.allowReserved && encoding === percentEncode
      ? keepReserved
      : encoding;
  if (how.style === 'deepObject') {
    return leaves(name, value).map(([key, text]) => [encodeName(key), encode(text)]);
  }
  if (how.explode && isObject(value)) {
    return Object.entries(value).flatMap(([key, member]) =>
      member === null ? [] : flatTexts([member].flat(), encode).map((text): Pair => [encodeName(key), text]),
    );
  }
  const texts = flatTexts(value, encode);
  if (how.explode || texts.length === 0) return texts.map((text) => [encodeName(name), text]);
  return [[encodeName(name), texts.join(delimiter(how.style, encode))]];
}

/** Whether an object is sent as its keys alone, without its own name. */
export function isExploded({ style, explode }: Style): boolean {
  return explode && style !== 'deepObject';
}

/** The names that `pairs` gives, not encoded. */
export function namesOf(name: string, value: unknown, { style, explode }: Style): string[] {
  if (style === 'deepObject') return leaves(name, value).map(([key]) => key);
  return explode && isObject(value) ? Object.keys(value).filter((key) => value[key] !== null) : [name];
}

export function joinPairs(list: readonly Pair[], separator = '&'): string {
  return list.map((pair) => pair.join('=')).join(separator);
}

function delimiter(style: string, encode: Encode): string {
  const character = DELIMITERS.get(style);
  return character ? encode(character) : ',';
}

/** A list's items, an object's keys and values in turn, or a scalar alone. */
function flatTexts(value: unknown, encode: Encode): string[] {
  if (isObject(value)) return members(value, encode).flat();
  return (Array.isArray(value) ? value : [value]).map((item) => encode(scalarText(item)));
}

function members(object: object, encode: Encode): Pair[] {
  return Object.entries(object).map(([key, member]) => {
    const text = scalarText(member);
    // Where nothing is encoded, these would begin another member.
    if (encode === verbatim && (/[,=]/.test(key) || text.includes(',')))
      throw new ToolError(
        'This object is sent as a list with commas, so its keys and values cannot hold one, nor its keys a "=".',
      );
    return [encode(key), encode(text)];
  });
}

/** `a[b][0]=c`. OpenAPI defines one level; the rest follows Stripe, Rails and PHP. */
function leaves(name: string, value: unknown): Pair[] {
  if (typeof value !== 'object' || value === null) return [[name, scalarText(value)]];
  return Object.entries(value).flatMap(([key, member]) => leaves(`${name}[${key}]`, member));
}
