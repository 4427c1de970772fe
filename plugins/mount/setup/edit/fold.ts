// Sets aside the large parts of a JSON file that an edit does not touch, such as the history in `~/.claude.json`.
import { randomUUID } from 'node:crypto';
import { visit } from 'jsonc-parser';

const LARGE = 10_000;

export interface Folded {
  /** With a short string for each part that was set aside. */
  readonly text: string;
  /** Puts the parts back into that text, after any edits. */
  unfold(edited: string): string;
}

/** The values of the top-level keys in `kept` stay. So does all of a text that is not valid, for the sake of its line numbers. */
export function fold(text: string, kept: readonly unknown[]): Folded {
  const mark = `"${randomUUID()}"`;
  const [pieces, parts]: [string[], string[]] = [[], []];
  let [depth, start, end, isKept, isValid] = [0, 0, 0, true, true];
  const open = (offset: number) => {
    if (++depth === 2) start = offset;
  };
  const close = (offset: number) => {
    if (depth-- !== 2 || isKept || offset - start < LARGE) return;
    pieces.push(text.slice(end, start));
    end = offset + 1;
    parts.push(text.slice(start, end));
  };
  visit(
    // The parser takes no BOM, and a space keeps the offsets.
    text.replace(/^\ufeff/, ' '),
    {
      onObjectBegin: open,
      onArrayBegin: open,
      onObjectEnd: close,
      onArrayEnd: close,
      onObjectProperty(key) {
        if (depth === 1) isKept = kept.includes(key);
      },
      onError() {
        isValid = false;
      },
    },
    { allowTrailingComma: true },
  );
  return {
    text: isValid ? [...pieces, text.slice(end)].join(mark) : text,
    unfold: (edited) => edited.split(mark).reduce((before, piece, at) => before + parts[at - 1] + piece),
  };
}
