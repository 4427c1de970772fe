// Detects the character encoding of a response body, and decodes it.
import { isAscii } from 'node:buffer';

const BYTE_ORDER_MARKS: readonly (readonly [hex: string, encoding: string])[] = [
  ['efbbbf', 'utf-8'],
  ['fffe0000', 'utf-32'],
  ['0000feff', 'utf-32'],
  ['fffe', 'utf-16le'],
  ['feff', 'utf-16be'],
  // "<?" of an XML declaration, without a mark.
  ['3c003f00', 'utf-16le'],
  ['003c003f', 'utf-16be'],
];
const IN_XML = /^<\?xml\s[^>]*?\bencoding\s*=\s*["']([\w.:-]+)/;
const IN_HTML = /<meta\s[^>]*?\bcharset\s*=\s*["']?([\w.:-]+)/i;
const DECLARED_WITHIN = 1024;

/**
 * An answer's text, in the encoding that it declares: by a byte order mark, the `charset` of its type, or its own
 * first lines, else UTF-8. `undefined` if the bytes are not that. `isPartial`: they may end within a character.
 */
export function decodeText(bytes: Buffer, contentType = '', isPartial = false): string | undefined {
  const encoding = encodingOf(bytes, contentType);
  // A NUL suggests UTF-16 without a byte order mark, which would pass as valid UTF-8.
  if (!encoding && bytes.includes(0)) return undefined;
  try {
    // Text that is labelled ASCII is often UTF-8.
    if (!encoding || /^(utf-?8|(us-)?ascii)/.test(encoding))
      return new TextDecoder('utf-8', { fatal: true }).decode(bytes, { stream: isPartial });
    const decoder = new TextDecoder(encoding, { fatal: true });
    // Without `stream`, some releases of Node read Windows-1252 as Latin-1, and lose "€".
    return decoder.decode(bytes, { stream: true }) + (isPartial ? '' : decoder.decode());
  } catch (error) {
    const isUnknown = error instanceof RangeError;
    return isUnknown && isAscii(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
  }
}

function encodingOf(bytes: Buffer, contentType: string): string | undefined {
  const start = bytes.toString('hex', 0, 4);
  const marked = BYTE_ORDER_MARKS.find(([hex]) => start.startsWith(hex))?.[1];
  if (marked) return marked;
  const charset = /;\s*charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType)?.[1]?.toLowerCase();
  if (charset) return charset === 'utf-16' && bytes[0] === 0 ? 'utf-16be' : charset;
  const head = bytes.toString('latin1', 0, DECLARED_WITHIN);
  const own = (IN_XML.exec(head) ??
    (/html/i.test(contentType) ? IN_HTML.exec(head) : null))?.[1]?.toLowerCase();
  // The declaration was readable as Latin-1, so the text is not UTF-16, whatever it claims.
  return own?.startsWith('utf-16') ? undefined : own;
}
