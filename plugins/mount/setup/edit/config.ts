// Edits the host's own config: a YAML, JSON or rc file, or the `flowforge` key of a package.json.
import { access, constants } from 'node:fs/promises';
import { basename, extname } from 'node:path';
import { isCommentedJson } from 'flowforge-mcp';
import { withoutBom } from './checked.js';
import { aboutFile, readText, updateFile } from './file.js';
import { editText, type FormatName, parseText } from './text.js';
import { type Edit, valueAt } from './values.js';

/** A TypeScript or JavaScript config is never edited. */
export const isCode = (file: string): boolean => /\.[cm]?[jt]s$/.test(file);

const formatOf = (file: string, text: string): FormatName =>
  extname(file).toLowerCase() === '.json' || isCommentedJson(withoutBom(text)) ? 'json' : 'yaml';
const rootOf = (file: string): string[] => (basename(file) === 'package.json' ? ['flowforge'] : []);

/** The config's text after the edits. */
function editedConfig(file: string, text: string, edits: readonly Edit[]): string {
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

/** Edits the config, or makes it. `plan` gets what it holds, with its placeholders and without its imports, and no other command can change it until the edits are in. */
export function editConfig(
  file: string,
  plan: (written: Record<string, unknown>) => readonly Edit[] | Promise<readonly Edit[]>,
): Promise<boolean> {
  return updateFile(file, async (text = '') => {
    const written = Object(valueAt(parseText(text, formatOf(file, text)), rootOf(file)));
    return editedConfig(file, text, await plan(written));
  });
}
