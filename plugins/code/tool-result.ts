// Splits a tool's MCP result into the value that a script gets, and the notes that the model should see.
import { type Catalog, clip, stringifyJson } from 'flowforge-mcp';

type Result = Awaited<ReturnType<Catalog['call']>>;

/** How many of a result's last text blocks are notes, not data. */
const NOTE_BLOCKS = 'flowforge-mcp/notes';
const NOTES = 5;
const NOTE_CHARS = 400;
/** No more is split into lines. */
const NOTES_CHARS = 20_000;

export interface SplitResult {
  readonly isError: boolean;
  /** The script gets it parsed if it is JSON. */
  readonly text: string;
  readonly notes: readonly string[];
}

export function splitResult({
  content = [],
  structuredContent,
  isError = false,
  _meta,
}: Result): SplitResult {
  const texts = content.flatMap(textOf);
  const others = content.filter((block) => textOf(block).length === 0);
  const count = Number(_meta?.[NOTE_BLOCKS]);
  const marked = count >= 1 && !isError ? texts.splice(-count) : [];
  const [first = '', ...later] = texts;
  const read = (text: string, notes: string[] = []): SplitResult => {
    const all = clip([...marked, ...notes].join('\n'), NOTES_CHARS);
    const lines = [...new Set(all.split('\n'))].filter(Boolean);
    const kept = lines.slice(0, NOTES).map((line) => excerpt(line, NOTE_CHARS));
    return { isError, text, notes: lines.length > NOTES ? [...kept, 'It had more notes than these.'] : kept };
  };

  if (isError) return read(texts.join('\n') || stringifyJson(structuredContent ?? 'Failed.'));
  if (texts.length === 0 && structuredContent === undefined)
    return read(others.length > 0 ? stringifyJson(others) : '');
  const leftOut = others.map(
    ({ type }) => `A block of type ${type} was left out. Call the tool directly to get it.`,
  );
  if (structuredContent !== undefined) return read(stringifyJson(structuredContent), [...later, ...leftOut]);
  if (later.length === 0) return read(first, leftOut);
  if (!isJson(first)) return read(texts.join('\n'), leftOut);
  // Some servers send a list as one block for each item.
  return later.every(isJson) ? read(`[${texts.join()}]`, leftOut) : read(first, [...later, ...leftOut]);
}

/** A copy of the start of a text. A slice would keep the whole text in memory. */
export function excerpt(text: string, length: number): string {
  return structuredClone(clip(text, length));
}

function textOf(block: Result['content'][number]): string[] {
  if (block.type === 'text') return [block.text];
  return block.type === 'resource' && 'text' in block.resource ? [block.resource.text] : [];
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
