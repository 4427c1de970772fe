// Reads the saved listing of `check --file`.
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { visit } from 'jsonc-parser';
import { messageOf } from '../../diagnostics/location.js';
import type { Location } from '../../model/entry.js';
import { decodeUtf8 } from '../../model/files.js';
import { isDeeperThan, isObject } from '../../model/json.js';
import { jsonProblem, withoutComments } from '../../model/json-text.js';
import { failure } from './failure.js';

const SHAPES =
  'Give --file a tools/list result ({"tools": […]}), its JSON-RPC response, or an array of tools.';

/** `locate` gives the line of a tool, or of one of its parameters. */
export async function readListingFile(
  file: string,
): Promise<{ tools: unknown[]; locate(index: number, param?: string): Location }> {
  const text = withoutComments(await readText(file));
  const json = parse(text, file);
  let lines: ReadonlyMap<string, number> | undefined;
  return {
    tools: toolsIn(json, file),
    locate(index, param) {
      // jsonc-parser is recursive, so a very deep file would overflow the stack.
      lines ??= isDeeperThan(json, 1000) ? new Map() : linesIn(text);
      return { file: resolve(file), line: lines.get(`${index} ${param}`) ?? lines.get(`${index}`) ?? 1 };
    },
  };
}

async function readText(file: string): Promise<string> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw failure(`Cannot read ${file}: ${messageOf(error)}`, 'Check the path given to --file.');
  });
  // Windows PowerShell's ">" writes UTF-16.
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder('utf-16le').decode(bytes);
  try {
    return decodeUtf8(bytes);
  } catch (error) {
    throw failure(`${file} ${messageOf(error)}`, SHAPES);
  }
}

function parse(text: string, file: string): unknown {
  if (!text.trim()) throw failure(`${file} is empty`, SHAPES);
  try {
    return JSON.parse(text);
  } catch {
    throw failure(`${file} is not valid JSON${jsonProblem(text)}`, SHAPES);
  }
}

function toolsIn(json: unknown, file: string): unknown[] {
  if (Array.isArray(json)) return json;
  const { result = json, error } = isObject(json) ? json : {};
  if (isObject(result) && Array.isArray(result.tools)) return result.tools;
  if (isObject(error) && typeof error.message === 'string') {
    throw failure(
      `${file} holds a JSON-RPC error: ${error.message}`,
      'Save a successful tools/list response.',
    );
  }
  throw failure(`${file} has no "tools" array`, SHAPES);
}

/** Line numbers by key: "3" for the fourth tool's name, and "3 id" for its parameter `id`. */
function linesIn(text: string): Map<string, number> {
  const lines = new Map<string, number>();
  visit(text, {
    onObjectProperty(key, _offset, _length, line, _column, pathOf) {
      const [, index, rest] = /^(?:(?:result\/)?tools\/)?(\d+)(.*)$/.exec(pathOf().join('/')) ?? [];
      if (rest === '' && key === 'name') lines.set(`${index}`, line + 1);
      if (rest === '/inputSchema/properties') lines.set(`${index} ${key}`, line + 1);
    },
  });
  return lines;
}
