// Finds private keys in PEM, OpenSSH, PGP and PuTTY form: whole, or cut at either end, whatever is around their lines.
import { type Detector, matchAt, type Report, triggeredBy } from './detector.js';

export const ANY_MARKER: RegExp = /PRIVATE KEY|Private-Lines: /;
const MARKER = /(?<=((?:-{1,5} ?)?(BEGIN|END) ?(?:[A-Z\d]{1,16} ){0,3}))PRIVATE KEY(?: BLOCK)? ?-{3,5}/y;
const PUTTY_MARKER = /Private-Lines: \d{1,4}/y;
/** More than a PGP key with several subkeys takes. */
const LONGEST_KEY = 65_536;

/** A full line of a key. Between two there may be quotes, `\n`, a line's number or a file's name. */
const LINE = /(?<![A-Za-z\d+/=])[A-Za-z\d+/=]{40,}/g;
const LONGEST_GAP = 100;
/** `Proc-Type`, `Version` and `Comment` come before the first line. */
const LONGEST_HEADERS = 400;
const BREAK = String.raw`(?:\s|\\{1,4}[nr]){1,100}`;
/** The short lines at which a key ends or was cut. A word that starts a sentence is none. */
const LAST_LINES = new RegExp(
  String.raw`^(?:${BREAK}[A-Za-z\d+/=]{16,})*(?:${BREAK}[A-Za-z\d+/=]+(?![ \t]?[\w:-]))?`,
);
const FIRST_LINE = /(?<![\w+/=][ \t]?)[A-Za-z\d+/=]{1,100}(?:\s|\\{1,4}[nr]){1,20}$/;
/** A key that is shortened or made up, unlike the source code between two markers. */
const ONLY_BASE64 = /^[\w\s+/=\\.…:,-]*$/;

export const privateKeys: Detector = triggeredBy(ANY_MARKER, readKey);

function readKey(text: string, index: number, report: Report): number | undefined {
  const marker = markerAt(text, index);
  if (!marker) return undefined;
  if (marker.isEnd) {
    const from = Math.max(text.lastIndexOf('PRIVATE KEY', index - 1), marker.start - LONGEST_KEY, 0);
    const length = lengthAtEnd(text.slice(from, marker.start));
    if (length > 0) report(marker.start - length, marker.end);
    return marker.end;
  }
  // Each search stops at the next marker, so that no text is read once for every marker.
  const ahead = text.slice(marker.end, marker.end + LONGEST_KEY);
  const next = ahead.search(ANY_MARKER);
  const closing = next < 0 ? undefined : markerAt(text, marker.end + next);
  const body = closing ? text.slice(marker.end, closing.start) : ahead.slice(0, next < 0 ? undefined : next);
  if (closing?.isEnd && isKey(body)) {
    report(marker.start, closing.end);
    return closing.end;
  }
  const length = lengthAtStart(body);
  if (length > 0) report(marker.start, marker.end + length);
  return marker.end;
}

function markerAt(text: string, index: number): { start: number; end: number; isEnd: boolean } | undefined {
  const [rest, before = '', kind] = matchAt(MARKER, text, index) ?? matchAt(PUTTY_MARKER, text, index) ?? [];
  return rest ? { start: index - before.length, end: index + rest.length, isEnd: kind === 'END' } : undefined;
}

function isKey(body: string): boolean {
  const firstLine = body.search(LINE);
  return (
    (firstLine >= 0 && firstLine <= LONGEST_HEADERS) ||
    (ONLY_BASE64.test(body) && /(?<!\\)[A-Za-z\d]/.test(body))
  );
}

/** How much of a text that follows a BEGIN marker is the key. */
function lengthAtStart(body: string): number {
  let end = 0;
  for (const { 0: line, index } of body.matchAll(LINE)) {
    if (index - end > (end === 0 ? LONGEST_HEADERS : LONGEST_GAP)) break;
    end = index + line.length;
  }
  return end + (LAST_LINES.exec(body.slice(end))?.[0].length ?? 0);
}

/** How much of a text that comes before an END marker is the key. */
function lengthAtEnd(body: string): number {
  let start = body.length;
  for (const { 0: line, index } of [...body.matchAll(LINE)].reverse()) {
    // The short last line, and PGP's checksum, come between the last full line and the marker.
    if (start - index - line.length > (start === body.length ? 2 : 1) * LONGEST_GAP) break;
    start = index;
  }
  if (start === body.length) return 0;
  const cut = FIRST_LINE.exec(body.slice(Math.max(0, start - 2 * LONGEST_GAP), start))?.[0] ?? '';
  return body.length - start + cut.length;
}
