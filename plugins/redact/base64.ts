// Finds Base64 in a text, reads it if it holds text, and writes the changed text back in the same form.
import { isUtf8 } from 'node:buffer';

/** At least 8 bytes, in either alphabet. V8 needs stack for each character of `x{10,}`, but not of `x{10}x*`. */
const RUN = /[A-Za-z\d/][\w+/-]{10}[\w+/-]*/g;
const NEXT_LINE = /\r?\n[ \t]{0,32}([\w+/-]{1,128})(?=={1,2}(?![\w+/=-])|[\r\n"'<]|$)/y;
/** GitHub wraps at 60 characters, PEM at 64 and MIME at 76. */
const SHORTEST_LINE = 60;
/** Enough to tell most binary data, and to trust text that is not UTF-8. */
const HEAD_CHARS = 88;
const HEAD_BYTES = 64;
// biome-ignore lint/suspicious/noControlCharactersInRegex: text has none but white space and a terminal's escapes
const BINARY = /[\0-\x07\x0e-\x19]/;
/** Hashes, UUIDs, paths and names, which are too common to decode. */
const OTHER_WORD = /^(?:[\da-f]+|[a-z\d]*[/_-][a-z\d/_-]*)$/;
const UTF_16 = /^(?:\xff\xfe|\xfe\xff)/;

export interface EncodedText {
  readonly text: string;
  /** On one line. */
  encode(changed: string): string;
}

/** Each stretch that may be Base64, with all its lines, and its text if it holds any. */
export function* base64Runs(text: string): Generator<{ start: number; end: number; encoded?: EncodedText }> {
  for (let end = 0; ; ) {
    RUN.lastIndex = end;
    const start = RUN.exec(text)?.index;
    if (start === undefined) return;
    end = RUN.lastIndex;
    const width = end - start;
    let endOfFullLines = end;
    for (let last = width; last === width && width >= SHORTEST_LINE && width % 4 === 0; ) {
      NEXT_LINE.lastIndex = end;
      last = NEXT_LINE.exec(text)?.[1]?.length ?? 0;
      // As in `PORT="80"`, where no padding can be.
      if (last % 4 < 2 && text[NEXT_LINE.lastIndex] === '=') break;
      if (last > 0 && last <= width) end = NEXT_LINE.lastIndex;
      if (last === width) endOfFullLines = end;
    }
    const hasShortLine = end > endOfFullLines;
    if (text[end] === '=') end += text[end + 1] === '=' ? 2 : 1;
    if (width <= HEAD_CHARS && OTHER_WORD.test(text.slice(start, end))) continue;
    const encoded = textIn(text.slice(start, end));
    // A short last line may be a word that only follows it.
    if (encoded || !hasShortLine) yield { start, end, encoded };
    else yield { start, end: endOfFullLines, encoded: textIn(text.slice(start, endOfFullLines)) };
  }
}

/** `undefined` if the bytes are not text. `isText` says that they are, however they look. */
export function textIn(base64: string, isText = false): EncodedText | undefined {
  const head = Buffer.from(base64.slice(0, HEAD_CHARS), 'base64').toString('latin1');
  const isWide = UTF_16.test(head);
  if (!isText && !isWide && BINARY.test(head)) return undefined;
  const bytes = Buffer.from(base64, 'base64');
  // Latin-1 gives back every byte of any other encoding, and of a character that is cut.
  const encoding = isWide && bytes.length % 2 === 0 ? 'utf16le' : isUtf8(bytes) ? 'utf8' : 'latin1';
  if (!isText && encoding === 'latin1' && bytes.length < HEAD_BYTES) return undefined;
  const swapped = (some: Buffer) => (encoding === 'utf16le' && head[0] === '\xfe' ? some.swap16() : some);
  const text = swapped(bytes).toString(encoding);
  if (!isText && encoding === 'latin1' && BINARY.test(text)) return undefined;
  return {
    text,
    encode(changed) {
      const isUnpadded = bytes.length % 3 !== 0 && !base64.endsWith('=');
      const encoded = swapped(Buffer.from(changed, encoding)).toString('base64');
      const isForUrls = /[_-]/.test(base64) || (isUnpadded && !/[+/]/.test(base64));
      const written = isForUrls ? encoded.replaceAll('+', '-').replaceAll('/', '_') : encoded;
      return isUnpadded ? written.replaceAll('=', '') : written;
    },
  };
}
