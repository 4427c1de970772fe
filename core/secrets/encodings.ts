// Undoes URL, JSON and HTML escapes, and encodes secrets as Base64 and hex: a server may echo a secret in any of them.

/** Text of this length does not turn up by chance. */
export const LONG_SECRET = 8;

const PERCENT = '%(?:25){0,2}';
/** One character as a URL, JSON or HTML escapes it, perhaps several times over. */
const ESCAPE = new RegExp(
  [
    String.raw`${PERCENT}(?:[0-7][\da-f]|[c-f][\da-f](?:${PERCENT}[89ab][\da-f]){1,3})`,
    String.raw`\\+(?:u[\da-f]{4}|[nrt])?`,
    String.raw`&(?:amp;){0,2}(?:#\d{1,7};|#x[\da-f]{1,6};|(?:quot|apos|lt|gt);)|&(?:amp;){1,3}`,
    String.raw`\+`,
  ].join('|'),
  'gi',
);
const NAMED: Readonly<Record<string, string>> = {
  n: '\n',
  r: '\r',
  t: '\t',
  'quot;': '"',
  'apos;': "'",
  'lt;': '<',
  'gt;': '>',
};

export type Range = [start: number, end: number];

/** The text without its escapes, so that a secret and its echo compare equal. */
export function unescaped(text: string): string {
  return text.replace(ESCAPE, readEscape);
}

/** Maps ranges in `unescaped(text)` back to ranges in `text`. They must be sorted, and must not overlap. */
export function rangesInEscaped(text: string, ranges: readonly Range[]): Range[] {
  const escapes = text.matchAll(ESCAPE);
  let next = escapes.next().value;
  let shift = 0;
  const place = (index: number) => {
    for (; next && next.index - shift < index; next = escapes.next().value)
      shift += next[0].length - readEscape(next[0]).length;
    return index + shift;
  };
  return ranges.map(([start, end]) => [place(start), place(end)]);
}

/**
 * A secret in hex and Base64. Inside a longer text its Base64 depends on the offset, so all three alignments are given,
 * without the edge characters that depend on the neighbouring bytes.
 */
export function encodedForms(secret: string): string[] {
  if (secret.length < LONG_SECRET) return [];
  const bytes = Buffer.from(secret);
  const within = [0, 1, 2].map((shift) =>
    Buffer.concat([Buffer.alloc(shift), bytes])
      .toString('base64')
      .slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3)),
  );
  const base64 = [bytes.toString('base64'), ...within];
  const hex = bytes.toString('hex');
  return [
    ...base64,
    ...base64.map((form) => form.replaceAll('+', '-').replaceAll('/', '_')),
    hex,
    hex.toUpperCase(),
  ];
}

/** A plus sign reads as a space, as in a form, and a backslash as nothing. */
function readEscape(escaped: string): string {
  const character = characterOf(escaped);
  return character === '+' ? ' ' : character === '\\' ? '' : character;
}

function characterOf(escaped: string): string {
  if (escaped === '+') return escaped;
  if (escaped.startsWith('%'))
    return Buffer.from(escaped.replace(/%(?:25(?=[\da-f]{2}))*/gi, ''), 'hex').toString();
  const name = escaped.replace(/^\\+|^&(?:amp;)*/i, '');
  if (name === '') return escaped.charAt(0);
  const code = /^#\d/.test(name)
    ? Number.parseInt(name.slice(1), 10)
    : Number.parseInt(name.replace(/^(?:#x|u)/i, ''), 16);
  return /^[#u]/i.test(name) && code <= 0x10ffff ? String.fromCodePoint(code) : (NAMED[name] ?? name);
}
