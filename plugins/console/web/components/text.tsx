// Text that someone else wrote. It stays text, hides nothing, and cannot reorder what is around it.
import type { ComponentChildren, VNode } from 'preact';

/**
 * Controls, format characters such as bidi marks, lone surrogates, what has no glyph, and accents piled
 * so high that they would cover other lines. Not a tab, a line's end, or the selector that colours an emoji.
 */
const INVISIBLE =
  /(?!\r\n|[\t\n]|(?<=\p{Extended_Pictographic})\uFE0F)[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]|\p{M}(?<=\p{M}{7})/gu;
/** Past this many marks the rest are plain text, so that a page's elements stay few. */
const MAX_MARKS = 200;

function codeOf(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
}

/** For where there can be no element, such as a `title` or an `<option>`. */
export function visible(text: string): string {
  return text.replace(INVISIBLE, (character) => `[${codeOf(character)}]`);
}

function marked(text: string): ComponentChildren[] {
  const parts: ComponentChildren[] = [];
  let end = 0;
  for (const { 0: character, index } of text.matchAll(INVISIBLE)) {
    if (parts.length === 2 * MAX_MARKS) break;
    parts.push(text.slice(end, index), <span class="invisible-character">{codeOf(character)}</span>);
    end = index + character.length;
  }
  return [...parts, visible(text.slice(end))];
}

export interface TextProps {
  readonly value: string | undefined;
  readonly mono?: boolean;
  /** Keeps its line breaks. */
  readonly block?: boolean;
  /** One line that ends in an ellipsis, with the rest in a tooltip. */
  readonly truncate?: boolean;
}

export function Text({ value = '', mono, block, truncate }: TextProps): VNode {
  return (
    <bdi
      dir={mono ? 'ltr' : undefined}
      class={mono ? 'text mono' : 'text'}
      data-layout={truncate ? 'line' : block ? 'block' : undefined}
      title={truncate ? visible(value.slice(0, 500)) : undefined}
    >
      {marked(value)}
    </bdi>
  );
}
