import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Subject } from '../../rules/index.js';
import { failure, messageOf } from './failure.js';
import { isObject, toSubject } from './subject.js';

const SHAPES =
  'Give --file a tools/list result ({"tools": […]}), its JSON-RPC response, or an array of tools.';

export async function readFileListing(file: string): Promise<Subject[]> {
  const text = await readText(file);
  const lines = linesOfNames(text);
  return toolsIn(parse(text, file), file)
    .map(toSubject)
    .map((subject) => {
      const line = lines.get(subject.name);
      return line ? { ...subject, locate: () => ({ file: resolve(file), line }) } : subject;
    });
}

async function readText(file: string): Promise<string> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw failure(`Cannot read ${file}: ${messageOf(error)}`, 'Check the path given to --file.');
  });
  // Windows PowerShell's ">" writes UTF-16.
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes);
}

function parse(text: string, file: string): unknown {
  if (!text.trim()) throw failure(`${file} is empty`, SHAPES);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw failure(`${file} is not valid JSON: ${messageOf(error)}`, SHAPES);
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

/** `JSON.parse` keeps no positions, so a tool is placed at the first line that gives its name. */
function linesOfNames(text: string): Map<string | undefined, number> {
  const places = text
    .split('\n')
    .flatMap((line, i) =>
      Array.from(line.matchAll(/"name" ?: ?"([^"]{1,128})"/g), ([, name]) => [name, i + 1] as const),
    );
  return new Map(places.reverse());
}
