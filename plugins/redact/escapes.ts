// Reads the escapes in a text, and finds the places of its decoded form in the text as it was written.

/** JSON's escapes. */
export const IN_JSON: RegExp = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;
/** Those, and a URL's escapes of ASCII. */
export const IN_PROSE: RegExp = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])|%[0-7][\da-fA-F]/g;

const CONTROLS: Readonly<Record<string, string>> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };
const PIECES_AT_ONCE = 8192;

/** Joins many short pieces of text without holding them all. */
export class TextBuilder {
  private readonly joined: string[] = [];
  private pieces: string[] = [];

  add(...pieces: string[]): void {
    if (this.pieces.push(...pieces) < PIECES_AT_ONCE) return;
    this.joined.push(this.pieces.join(''));
    this.pieces = [];
  }

  toString(): string {
    return this.joined.concat(this.pieces).join('');
  }
}

/** Each escape becomes one character. A backslash that starts none stays. */
export function decode(text: string, escapes: RegExp): string {
  let found = nextEscape(text, escapes, 0);
  if (!found) return text;
  const decoded = new TextBuilder();
  let from = 0;
  for (; found; found = nextEscape(text, escapes, from)) {
    decoded.add(text.slice(from, found.index), characterOf(found[0]));
    from = found.index + found[0].length;
  }
  decoded.add(text.slice(from));
  return decoded.toString();
}

/** Turns places in the decoded text, asked for in rising order, into places in `text`. */
export function placesIn(text: string, escapes: RegExp): (decodedPlace: number) => number {
  let found = nextEscape(text, escapes, 0);
  let shift = 0;
  return (place) => {
    while (found && found.index < place + shift) {
      shift += found[0].length - 1;
      found = nextEscape(text, escapes, found.index + found[0].length);
    }
    return place + shift;
  };
}

/** If `place` is inside one of JSON's escapes, at whatever depth of quoting, where that starts and ends. */
export function escapeAround(text: string, place: number): readonly [number, number] | undefined {
  let start = place - 1;
  while (start > place - 6 && start >= 0 && text[start] !== '\\') start--;
  if (text[start] !== '\\') return undefined;
  const found = nextEscape(text.slice(start, start + 6), IN_JSON, 0);
  const end = start + (found?.index === 0 ? found[0].length : 0);
  if (end <= place) return undefined;
  for (const most = Math.max(start - 64, 0); start > most && text[start - 1] === '\\'; ) start--;
  return [start, end];
}

function nextEscape(text: string, escapes: RegExp, from: number): RegExpExecArray | null {
  escapes.lastIndex = from;
  return escapes.exec(text);
}

function characterOf(written: string): string {
  if (written[0] === '%') return String.fromCharCode(Number.parseInt(written.slice(1), 16));
  const letter = written.charAt(1);
  if (letter === 'u') return String.fromCharCode(Number.parseInt(written.slice(2), 16));
  return CONTROLS[letter] ?? letter;
}
