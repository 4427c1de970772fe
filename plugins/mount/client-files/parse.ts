// Parses a client's file, which is TOML or JSON with comments.
import { extname } from 'node:path';
import { EncodingError, readTextFile, StartupError } from 'flowforge-mcp';
import type { Node, ParseError } from 'jsonc-parser';
import { fieldsOf, type Json } from '../json.js';
import { causeOf } from '../no-answer.js';

export function isToml(path: string): boolean {
  return extname(path).toLowerCase() === '.toml';
}

export function mistakeIn(path: string, id: string, message: string): StartupError {
  return new StartupError('config', `${path}: ${message}`, { id });
}

export async function parseFile(path: string): Promise<Json> {
  let text: string;
  try {
    text = readTextFile(path);
  } catch (error) {
    const fault =
      error instanceof EncodingError
        ? error.message
        : `cannot be read (${causeOf(error)}). Check "mount" or --mount.`;
    throw mistakeIn(path, 'mount-unreadable', `This file ${fault}`);
  }
  const { value, line } = await (isToml(path) ? parseToml(text) : parseJsonc(text));
  // The parsers' messages quote the line, which may hold a key.
  if (line)
    throw mistakeIn(path, 'mount-syntax', `Line ${line} is not valid ${isToml(path) ? 'TOML' : 'JSON'}.`);
  return fieldsOf(value);
}

/** The value, or the first line with a mistake. */
export type Parsed = Promise<{ value?: unknown; line?: number }>;

async function parseToml(text: string): Parsed {
  const { parse } = await import('smol-toml');
  try {
    return { value: parse(text, { integersAsBigInt: 'asNeeded' }) };
  } catch (error) {
    return { line: Object(error).line ?? 1 };
  }
}

export async function parseJsonc(text: string): Parsed {
  const { parseTree } = await import('jsonc-parser');
  const errors: ParseError[] = [];
  try {
    const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    if (errors[0]) return { line: text.slice(0, errors[0].offset).split('\n').length };
    return { value: tree && contentOf(tree, text) };
  } catch {
    // It nests deeper than the stack.
    return { line: 1 };
  }
}

/** A number such as `1.10`, which parsing would change, stays a string, since `args` and `env` pass it on as text. */
function contentOf({ type, value, offset, length, children = [] }: Node, text: string): unknown {
  if (type === 'number') {
    const spelling = text.slice(offset, offset + length);
    return String(value) === spelling ? value : spelling;
  }
  const members = children.map((child) => contentOf(child, text));
  if (type === 'object') return Object.fromEntries(members as [string, unknown][]);
  return type === 'array' || type === 'property' ? members : value;
}
