// Writes edits as lines to paste into a TypeScript or JavaScript config, where `${NAME}` is no placeholder.
import { printable, printableJson, shortPath } from 'flowforge-mcp';
import { isJson } from '../json.js';
import { editText, parseText } from './edit/text.js';
import type { Edit } from './edit/values.js';
import { PLACEHOLDER } from './secrets.js';

export const notChanged = (file: string): string =>
  `${printable(shortPath(file))} is code, so it was not changed.`;

export const adviceToPaste = (file: string, edits: readonly Edit[]): string =>
  `${notChanged(file)} Paste this into its config, joining any key that it already has:\n\n${linesToPaste(edits)}\n`;

/** The keys that the edits set, to go inside `defineConfig({ … })`. */
export function linesToPaste(edits: readonly Edit[]): string {
  const lines = codeOf(parseText(editText('', 'json', edits), 'json'), '').split('\n');
  return printableJson(lines.slice(1, -1).join('\n'));
}

function codeOf(value: unknown, indent: string): string {
  if (typeof value === 'string') return expressionOf(value);
  if (Array.isArray(value)) return `[${value.map((item) => codeOf(item, indent)).join(', ')}]`;
  if (!isJson(value)) return JSON.stringify(value);
  const inner = `${indent}  `;
  const members = Object.entries(value).map(
    ([key, item]) => `${inner}${/^[A-Za-z_]\w*$/.test(key) ? key : quoted(key)}: ${codeOf(item, inner)},\n`,
  );
  return `{\n${members.join('')}${indent}}`;
}

function expressionOf(text: string): string {
  const pieces = text.split(PLACEHOLDER).flatMap((part, index) => {
    if (index % 2 === 1) return placeholderCode(part);
    // Only the escape of a caller's placeholder is needed in code too.
    return part ? quoted(part.replace(/\$\$\{(?!user:|caller:)/g, () => '${')) : [];
  });
  return pieces.join(' + ') || "''";
}

function placeholderCode(placeholder: string): string {
  const inside = placeholder.slice(2, -1);
  const [, name, fallback] = /^(?:env:)?([A-Za-z_]\w*)(?::-(.*))?$/s.exec(inside) ?? [];
  if (name)
    return fallback === undefined
      ? `process.env.${name}`
      : `(process.env.${name} || ${expressionOf(fallback)})`;
  if (!inside.startsWith('file:')) return quoted(placeholder);
  const path = `new URL(${expressionOf(inside.slice('file:'.length))}, import.meta.url)`;
  return `(await import('node:fs')).readFileSync(${path}, 'utf8').trimEnd()`;
}

const quoted = (text: string): string =>
  `'${JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")}'`;
