// Finds where each table header and each key of a valid TOML text is. The parser gives only the values.
import { parse } from 'smol-toml';

export interface Statement {
  /** From the root, so a key's begins with its table's. */
  readonly path: readonly string[];
  readonly table: readonly string[];
  /** Its whole lines, with the last line break. */
  readonly start: number;
  readonly end: number;
  readonly indent: string;
  /** A header has none. */
  readonly value?: { readonly start: number; readonly end: number };
}

// A string in each of its four forms, a comment, a line break, or any other character but a space.
const TOKEN = /"""(?:\\[\s\S]|[^\\])*?"{3,5}|'''[\s\S]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*|\n|\S/g;

export function statementsOf(text: string): Statement[] {
  const statements: Statement[] = [];
  let table: readonly string[] = [];
  let tokens: { text: string; at: number }[] = [];
  let depth = 0;
  for (const { 0: token, index: at } of `${text}\n`.matchAll(TOKEN)) {
    if (token.startsWith('#')) continue;
    if (token !== '\n') {
      tokens.push({ text: token, at });
      depth += Number(token === '[' || token === '{') - Number(token === ']' || token === '}');
    }
    const [first, last] = [tokens[0], tokens.at(-1)];
    if (token !== '\n' || depth > 0 || !first || !last) continue;
    const start = text.lastIndexOf('\n', first.at) + 1;
    const lines = { start, end: Math.min(at + 1, text.length), indent: text.slice(start, first.at) };
    const end = last.at + last.text.length;
    if (first.text === '[') {
      table = keysIn(text.slice(first.at, end).replace(/^\[+|\]+$/g, ''));
      statements.push({ ...lines, path: table, table });
    } else {
      const equals = tokens.findIndex((one) => one.text === '=');
      const path = [...table, ...keysIn(text.slice(first.at, tokens[equals]?.at))];
      statements.push({ ...lines, path, table, value: { start: tokens[equals + 1]?.at ?? end, end } });
    }
    tokens = [];
  }
  return statements;
}

/** The parts of a dotted key, as the parser reads them. */
function keysIn(dotted: string): string[] {
  const keys: string[] = [];
  for (let value: unknown = parse(`${dotted} = 0`); value !== 0; ) {
    const [key, inner] = Object.entries(value as object)[0] as [string, unknown];
    keys.push(key);
    value = inner;
  }
  return keys;
}
