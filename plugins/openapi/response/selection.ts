// Makes an answer's JSON compact, and applies `select` to it.
import { clipList, fieldsOf, parseJson, selectPaths, stringifyJson } from 'flowforge-mcp';
import { SUCCEEDED } from './notes.js';

export interface Selection {
  readonly text: string;
  readonly isSelected: boolean;
  /** On the paths that matched nothing. */
  readonly warning: string | undefined;
  /** Names the fields of the whole answer. Empty if it has none. */
  fields(): string;
}

/** `undefined` if the text is not JSON, or is nested too deeply to walk. `mask` is for the names of fields. */
export function select(
  text: string,
  paths: readonly string[],
  isWrite: boolean,
  mask: (text: string) => string,
): Selection | undefined {
  try {
    const value = parseJson(text);
    const fields = () => mask(fieldsOf(value));
    const { kept, unmatched } = paths.length > 0 ? selectPaths(value, paths) : { kept: value, unmatched: [] };
    // A write's answer cannot be asked for again, and may be the only copy of a new id or token.
    const isSelected = paths.length > 0 && !(isWrite && unmatched.length === new Set(paths).size);
    const missed = `select found no ${clipList(unmatched, 500)}`;
    const warning = () =>
      isSelected ? `${missed}. Its fields: ${fields() || 'none'}.` : `${missed}, so it was not applied.`;
    return {
      text: stringifyJson(isSelected ? kept : value),
      isSelected,
      warning: unmatched.length === 0 ? undefined : isWrite ? `${warning()} ${SUCCEEDED}` : warning(),
      fields,
    };
  } catch {
    return undefined;
  }
}
