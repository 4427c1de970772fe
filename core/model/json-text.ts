// Reads JSON as people write it, and says where a JSON or YAML file is wrong. It never quotes the text, which may hold a secret.
import { endOfString } from './exact-json.js';

/** JSON text with spaces in place of its comments, so that every position and line stays the same. */
export function withoutComments(json: string): string {
  const start = /"|\/[/*]/g;
  let kept = '';
  let from = 0;
  for (let found = start.exec(json); found; found = start.exec(json)) {
    if (found[0] === '"') {
      start.lastIndex = endOfString(json, found.index);
      continue;
    }
    const isBlock = found[0] === '/*';
    const closer = isBlock ? /\*\//g : /[\r\n]|$/g;
    closer.lastIndex = start.lastIndex;
    if (!closer.test(json)) break;
    start.lastIndex = closer.lastIndex;
    kept += json.slice(from, found.index) + json.slice(found.index, start.lastIndex).replace(/[^\r\n]/g, ' ');
    from = start.lastIndex;
  }
  return kept + json.slice(from);
}

/** Whether a text that may be JSON or YAML is JSON with comments. In YAML, `{ url: http://host }` has none. */
export function isCommentedJson(text: string): boolean {
  if (!/^\s*[{[/]/.test(text)) return false;
  const json = withoutComments(text);
  return json !== text && /^\s*[{[]/.test(json) && (/^\s*\//.test(text) || !refusalOf(json));
}

/** Where and why `JSON.parse` refuses a text, to follow "is not JSON", as in " at line 3: a trailing comma". */
export function jsonProblem(text: string): string {
  const message = refusalOf(text);
  if (!message) return '';
  const at = positionIn(message, text);
  const before = text.slice(0, at).trimEnd();
  if (/^(?:\/[/*]|#)/.test(text.slice(at, at + 2))) {
    const kind = text[at] === '#' ? 'a # comment' : 'a comment';
    const isOpen = text.startsWith('/*', at) && !text.includes('*/', at + 2);
    return ` at line ${lineAt(text, at)}: ${kind}${isOpen ? ' that is not closed' : ''}`;
  }
  if (before.endsWith(',') && /[}\]]/.test(text[at] ?? ''))
    return ` at line ${lineAt(text, before.length)}: a trailing comma`;
  const cause = message.replace(/(?<=^Unexpected token) .*|(?: in JSON)? at position.*|^".*/s, '');
  return ` at line ${lineAt(text, at < text.length ? at : before.length)}${cause && `: ${cause}`}`;
}

/** The line of a `//` or `/*` comment that made YAML fail at the line `failed`, which is often a later one. */
export function foreignCommentLine(yaml: string, failed: number): number | undefined {
  const lines = yaml.split(/\r\n?|\n/, failed);
  const written = [...lines.keys()].filter((index) => /^\s*[^\s#]/.test(lines[index] ?? ''));
  const suspects = [...written.slice(0, 1), ...written.slice(-2)];
  const found = suspects.find((index) => /^\s*\/(?:\/|\*[\s*])/.test(`${lines[index]}\n`));
  return found === undefined ? undefined : found + 1;
}

function refusalOf(text: string): string | undefined {
  try {
    return void JSON.parse(text);
  } catch (error) {
    return (error as Error).message;
  }
}

/** V8 gives a position, except for a stray character. That one ends the shortest start of the text that has it. */
function positionIn(message: string, text: string): number {
  const isStray = (refusal = '') => refusal.startsWith('Unexpected token');
  if (!isStray(message)) return Number(/ at position (\d+)(?: \(.*\))?$/.exec(message)?.[1] ?? text.length);
  let [low, high] = [0, text.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isStray(refusalOf(text.slice(0, middle + 1)))) high = middle;
    else low = middle + 1;
  }
  return low;
}

function lineAt(text: string, position: number): number {
  return text.slice(0, position).split(/\r\n?|\n/).length;
}
