// Sets or deletes values in the text of a TOML file, and leaves every other line as it is.
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'smol-toml';
import { isJson, type Json } from '../../json.js';
import { applyEdits, withoutBom } from './checked.js';
import { type Statement, statementsOf } from './toml-statements.js';
import { EditError, lineBreakOf, splice } from './tree.js';
import { type Edit, valueAt } from './values.js';

type Keys = readonly string[];

/** It throws an `EditError`. */
export function parseToml(text: string): Json {
  try {
    return structuredClone(parse(withoutBom(text), { integersAsBigInt: 'asNeeded' }));
  } catch (error) {
    // The parser's own message quotes the line, which may hold a key.
    throw new EditError(`is not valid TOML at line ${Object(error).line ?? 1}. Correct it.`);
  }
}

/** It throws an `EditError`. */
export function editToml(whole: string, edits: readonly Edit[]): string {
  return applyEdits(whole, edits, {
    parse: parseToml,
    edit: (text, { path, value }, expected) => edited(text, path.map(String), value, expected),
    // A table that only its subtables' headers made goes with the last of them.
    compared: (root) =>
      Object.fromEntries(Object.entries(root as Json).filter(([, one]) => !isDeepStrictEqual(one, {}))),
  });
}

function edited(text: string, path: Keys, value: unknown, expected: unknown): string {
  const statements = statementsOf(text);
  // The key itself, or the inline table that it is in.
  const holder = statements.find((one) => one.value && startsWith(path, one.path));
  const replacement = holder && valueAt(expected, holder.path);
  if (holder?.value && replacement !== undefined)
    return splice(text, holder.value.start, holder.value.end, inline(replacement));
  const rest = statements
    .filter((one) => startsWith(one.path, path))
    .reduceRight((result, one) => withoutLines(result, one), text);
  return value === undefined ? rest : added(rest, path, value);
}

/** A blank line that set a header apart goes with it. */
function withoutLines(text: string, { start, end, value }: Statement): string {
  const isAlone = !value && /^(\r?\n|$)/.test(text.slice(end, end + 2));
  const blank = isAlone ? (/(?<=\n)\r?\n$/.exec(text.slice(Math.max(start - 3, 0), start))?.[0] ?? '') : '';
  return splice(text, start - blank.length, end);
}

function added(text: string, path: Keys, value: unknown): string {
  const statements = statementsOf(text);
  const parent = path.slice(0, -1);
  const insert = (at: number, lines: string) => {
    const whole = `${/[^\n]$/.test(text.slice(0, at)) ? '\n' : ''}${lines}\n`;
    return splice(text, at, at, whole.replaceAll('\n', lineBreakOf(text)));
  };
  // The last line of the parent's own table, or of the dotted keys that stand for it.
  const sibling = statements.findLast((one) => startsWith(one.path, parent) && startsWith(parent, one.table));
  if (sibling && (!isJson(value) || sibling.table.length < parent.length))
    return insert(
      sibling.end,
      `${sibling.indent}${dotted(path.slice(sibling.table.length))} = ${inline(value)}`,
    );
  const table = isJson(value) ? tomlTable(path, value) : tomlTable(parent, { [String(path.at(-1))]: value });
  // A new table goes after its entry's others. Anywhere but before a header, it would take the keys that follow.
  const last = statements.findLastIndex((one) => startsWith(one.table, path.slice(0, 2)));
  const at = statements[last]?.end ?? text.length;
  return insert(at, `${/(^|\n\r?\n)$/.test(text.slice(0, at)) ? '' : '\n'}${table}`);
}

/** A table with its header, followed by its subtables. */
export function tomlTable(path: Keys, values: Json): string {
  const key = (name: string) => (/^\w+$/.test(name) ? name : inline(name));
  const pairs = Object.entries(values).filter(([, value]) => !isJson(value));
  const lines = [`[${dotted(path)}]`, ...pairs.map(([name, value]) => `${key(name)} = ${inline(value)}`)];
  const subtables = Object.entries(values).flatMap(([name, value]) =>
    isJson(value) ? tomlTable([...path, name], value) : [],
  );
  return [lines.join('\n'), ...subtables].join('\n\n');
}

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(',')}]`;
  if (isJson(value)) {
    const pairs = Object.entries(value).map(([key, item]) => `${bare(key)} = ${inline(item)}`);
    return `{ ${pairs.join(', ')} }`;
  }
  // A JSON string is also valid TOML, but for DEL.
  return typeof value === 'string' ? JSON.stringify(value).replaceAll('\x7f', '\\u007f') : String(value);
}

function bare(key: string): string {
  return /^[\w-]+$/.test(key) ? key : inline(key);
}

const dotted = (path: Keys): string => path.map(bare).join('.');

const startsWith = (path: Keys, prefix: Keys): boolean => prefix.every((key, at) => path[at] === key);
