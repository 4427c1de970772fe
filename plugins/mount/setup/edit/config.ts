// Edits the host's own config: a YAML, JSON or rc file, or the `flowforge` key of a package.json.
import { access, constants } from 'node:fs/promises';
import { basename, extname } from 'node:path';
import { isCommentedJson } from 'flowforge-mcp';
import { aboutFile, readText, updateFile } from './file.js';
import { type Edit, editText, type FormatName, parseText, valueAt } from './text.js';

/** A TypeScript or JavaScript config is never edited. */
export const isCode = (file: string): boolean => /\.[cm]?[jt]s$/.test(file);

const formatOf = (file: string, text: string): FormatName =>
  extname(file).toLowerCase() === '.json' || isCommentedJson(text.replace(/^\ufeff/, '')) ? 'json' : 'yaml';
const rootOf = (file: string): string[] => (basename(file) === 'package.json' ? ['flowforge'] : []);

/** What one file holds, with its placeholders and without its imports. A missing file holds `{}`. */
export function readWritten(file: string, text?: string): Record<string, unknown> {
  try {
    const whole = text ?? readText(file) ?? '';
    return Object(valueAt(parseText(whole, formatOf(file, whole)), rootOf(file)));
  } catch (error) {
    throw aboutFile(file, error);
  }
}

/** The config's text after the edits. */
export function editedConfig(file: string, text: string, edits: readonly Edit[]): string {
  const rooted = edits.map(({ path, value }) => ({ path: [...rootOf(file), ...path], value }));
  return editText(text, formatOf(file, text), rooted);
}

/** Throws what `editConfig` would, and writes nothing. */
export async function checkConfigEdits(file: string, edits: readonly Edit[]): Promise<void> {
  try {
    const text = readText(file);
    if (text !== undefined) await access(file, constants.W_OK);
    editedConfig(file, text ?? '', edits);
  } catch (error) {
    throw aboutFile(file, error);
  }
}

/** Edits the config, or makes it. `plan` gets what it holds, and no other command can change it until the edits are in. */
export function editConfig(
  file: string,
  plan: (written: Record<string, unknown>) => readonly Edit[] | Promise<readonly Edit[]>,
): Promise<boolean> {
  return updateFile(file, async (text = '') => editedConfig(file, text, await plan(readWritten(file, text))));
}
