// Pages, searches and filters one kept result.
import { clipList, fieldsOf, selectPaths, stringifyJson, ToolError } from 'flowforge-mcp';
import { grep } from './grep.js';
import type { KeptResult } from './kept-results.js';
import { shrink } from './shrink.js';
import { jsonIn, previewChars, slice, wraps } from './text.js';

export interface Request {
  readonly offset?: number;
  readonly grep?: string;
  readonly select?: readonly string[];
}

export interface Answer {
  readonly text: string;
  readonly notes: readonly string[];
}

export class Reader {
  constructor(
    private readonly kept: KeptResult,
    private readonly request: Request,
    private readonly maxChars: number,
  ) {}

  /** Offsets run through the text, and then through any JSON. A page has only one of the two. */
  async page(): Promise<Answer> {
    const { textChars, jsonChars, read } = this.kept;
    if (jsonChars === 0 || (this.request.offset ?? 0) >= textChars)
      return this.pageOf(textChars + jsonChars, read);
    const end = `That is the end of the text. ${jsonChars} characters of JSON start at offset ${textChars}.`;
    return this.pageOf(textChars, read, end);
  }

  /** Loads all of the result. With `isWhole`, what it gives may have any size. */
  async filter(isWhole: boolean): Promise<Answer> {
    const { textChars, jsonChars, read } = this.kept;
    const { select = [], grep: wanted } = this.request;
    const [text, json] = [await read(0, textChars), await read(textChars, textChars + jsonChars)];
    if (select.length > 0) return this.selection([text, json], select, isWhole);
    if (wanted === undefined) return { text: json || text, notes: [] };
    return this.matches(wraps(json, text) ? text : text + json, wanted);
  }

  private async selection(
    texts: readonly string[],
    paths: readonly string[],
    isWhole: boolean,
  ): Promise<Answer> {
    const { value, notes } = selected(texts, paths);
    const text = stringifyJson(value);
    const { grep: wanted, offset } = this.request;
    let answer: Answer = { text, notes: [] };
    if (wanted !== undefined) answer = this.matches(text, wanted);
    else if (offset !== undefined)
      answer = await this.pageOf(text.length, async (from, to) => text.slice(from, to));
    else if (!isWhole && text.length > this.maxChars) {
      const { value: start, cuts } = shrink(value, previewChars(this.maxChars));
      const note = `Cut: the selection has ${text.length} characters, and this shows ${cuts}. Select less, or add grep or offset (0 for the first page).`;
      answer = { text: stringifyJson(start), notes: [note] };
    }
    return { text: answer.text, notes: [...answer.notes, ...notes] };
  }

  private async pageOf(total: number, read: KeptResult['read'], atEnd = 'That is the end.'): Promise<Answer> {
    const { offset = 0 } = this.request;
    if (offset >= total)
      throw new ToolError(`offset ${offset} is past the end: there are ${total} characters.`);
    // One more on each side shows whether an end would split a character.
    const before = Math.min(offset, 1);
    const around = await read(offset - before, Math.min(offset + this.maxChars + 1, total));
    const text = slice(around, before, before + this.maxChars);
    const end = offset - before + slice(around, 0, before + this.maxChars).length;
    const next = end < total ? `Go on with offset ${end}.` : atEnd;
    return { text, notes: [`Characters ${end - text.length} to ${end} of ${total}. ${next}`] };
  }

  private matches(text: string, wanted: string): Answer {
    const { lines, next, isExact } = grep(text, wanted, this.request.offset ?? 0, this.maxChars);
    if (lines.length === 0)
      return { text: '', notes: ['No line contains that text. grep takes plain text, not a pattern.'] };
    const notes = [
      ...(isExact ? [] : ['These match only in other letter case.']),
      ...(next === undefined ? [] : [`There are more matches. Go on with offset ${next}.`]),
    ];
    return { text: lines.join('\n'), notes };
  }
}

/** Of the first of these texts that is JSON and has any of the paths. */
function selected(texts: readonly string[], paths: readonly string[]): { value: unknown; notes: string[] } {
  const misses: string[] = [];
  for (const text of texts) {
    const json = jsonIn(text);
    if (!json) continue;
    const { kept, unmatched } = selectPaths(json, paths);
    if (unmatched.length === 0) return { value: kept, notes: [] };
    const miss = `select found no ${clipList(unmatched, 200)}. Its fields: ${fieldsOf(json) || 'none'}.`;
    if (unmatched.length < new Set(paths).size) return { value: kept, notes: [miss] };
    misses.push(`${miss} A path has no list indexes.`);
  }
  throw new ToolError(
    misses[0] ?? 'select needs a result that is JSON, and this is not. Use grep or offset.',
  );
}
