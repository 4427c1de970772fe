// Applies edits to a file's text, and checks that each changes nothing else.
import { isDeepStrictEqual } from 'node:util';
import { EditError } from './tree.js';
import { type Edit, valueAt, withValue } from './values.js';

export interface Editor {
  parse(text: string): unknown;
  /** `expected` is all that the result must hold. */
  edit(text: string, edit: Edit, expected: unknown): string;
  /** The part of a file's content that must match. Default: all of it. */
  compared?(content: unknown): unknown;
  /** Why an edit may change more, as the end of a sentence. */
  readonly cause?: string;
}

export const withoutBom = (text: string): string => text.replace(/^\ufeff/, '');

/** Each result is parsed, and must differ from the text before it by just that edit. Otherwise it throws an `EditError`. */
export function applyEdits(whole: string, edits: readonly Edit[], editor: Editor): string {
  let text = withoutBom(whole);
  const bom = whole.slice(0, whole.length - text.length);
  for (const edit of edits) {
    const before = editor.parse(text);
    if (isDeepStrictEqual(valueAt(before, edit.path), edit.value)) continue;
    const expected = withValue(before, edit.path, edit.value);
    text = editor.edit(text, edit, expected);
    if (!holds(text, expected, editor))
      throw new EditError(
        `would change in more than ${edit.path.join('.')}${editor.cause ?? ''}. Edit it by hand.`,
      );
  }
  return bom + text;
}

function holds(text: string, expected: unknown, { parse, compared = (all) => all }: Editor): boolean {
  try {
    return isDeepStrictEqual(compared(parse(text)), compared(expected));
  } catch {
    return false;
  }
}
