// A server may repeat a secret in another encoding than it was given.

/** Text of this length does not turn up by chance. */
export const LONG_SECRET = 8;
/** In a longer secret only punctuation is looked for in its escaped forms, which keeps the pattern small. */
const MOST_SPELLED_OUT = 128;
const NAMED: Readonly<Record<string, string>> = {
  ' ': '\\+',
  '\n': '\\\\{1,4}n',
  '\r': '\\\\{1,4}r',
  '\t': '\\\\{1,4}t',
  '&': '&amp;',
  '"': '&quot;',
  "'": '&apos;',
  '<': '&lt;',
  '>': '&gt;',
};

/** Patterns for a secret as it is, escaped for a URL, JSON or HTML, and in Base64 or hex. */
export function patternsOf(secret: string): RegExp[] {
  const sources = [spelled(secret, secret.length <= MOST_SPELLED_OUT)];
  if (secret.length >= LONG_SECRET) {
    const bytes = Buffer.from(secret);
    const hex = bytes.toString('hex');
    const forms = new Set([...base64Forms(bytes), hex, hex.toUpperCase()]);
    sources.push([...forms].map((form) => spelled(form, false)).join('|'));
  }
  return sources.map((source) => new RegExp(source, 'g'));
}

/** Within a longer text, Base64 differs by where the secret starts, and its edges mix with its neighbours. */
function base64Forms(bytes: Buffer): string[] {
  const within = [0, 1, 2].map((shift) =>
    Buffer.concat([Buffer.alloc(shift), bytes])
      .toString('base64')
      .slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3)),
  );
  const forms = [bytes.toString('base64'), ...within];
  return [...forms, ...forms.map((form) => form.replaceAll('+', '-').replaceAll('/', '_'))];
}

function spelled(text: string, escapesLetters: boolean): string {
  return Array.from(text, (character) => {
    const isLetter = /[A-Za-z\d]/.test(character);
    if (isLetter && !escapesLetters) return character;
    const units = character.split('').map((unit) => unit.charCodeAt(0));
    const code = character.codePointAt(0) as number;
    const forms = [
      NAMED[character] ?? [],
      Array.from(Buffer.from(character), (byte) => `%(?:25){0,2}${inHex(byte, 2)}`).join(''),
      units.map((unit) => `\\\\{1,4}u${inHex(unit, 4)}`).join(''),
      `&#(?:0{0,4}${code}|[xX]0{0,4}${inHex(code, 1)});`,
      isLetter
        ? character
        : `\\\\{0,3}${units.map((unit) => `\\u${unit.toString(16).padStart(4, '0')}`).join('')}`,
    ];
    return `(?:${forms.flat().join('|')})`;
  }).join('');
}

/** A pattern for the number in either letter case. */
function inHex(number: number, digits: number): string {
  return number
    .toString(16)
    .padStart(digits, '0')
    .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
}
