// Sets or deletes values in the text of a JSON or YAML file, and leaves every other line as it is.

import { addBlock, fillBlock, removeBlock, replaceBlock } from './block.js';
import { addBracketed, removeBracketed } from './bracketed.js';
import { applyEdits, withoutBom } from './checked.js';
import { fold } from './fold.js';
import { json } from './json.js';
import type { Value } from './tree.js';
import { type Format, indentAt, indented, type Member, splice, withLine } from './tree.js';
import { type Edit, type Path, withValue } from './values.js';
import { yaml } from './yaml.js';

/** `json` allows comments and trailing commas. */
export type FormatName = 'json' | 'yaml';

const FORMATS: Record<FormatName, Format> = { json, yaml };

/** What the text holds: `{}` if it has only comments. It throws an `EditError`. */
export function parseText(text: string, format: FormatName): unknown {
  return FORMATS[format].parse(withoutBom(text)) ?? {};
}

/** It throws an `EditError`. */
export function editText(whole: string, format: FormatName, edits: readonly Edit[]): string {
  // Every edit parses the text three times.
  const keys = edits.map(({ path }) => path[0]);
  const folded = format === 'json' && !keys.includes(undefined) ? fold(whole, keys) : undefined;
  const plain = edits.map(({ path, value }) => ({ path, value: value && JSON.parse(JSON.stringify(value)) }));
  const result = applyEdits(folded?.text ?? whole, plain, {
    parse: (text) => parseText(text, format),
    edit: (text, { path, value }) => edited(text, FORMATS[format], path, value),
    cause: format === 'yaml' ? ', perhaps through an anchor (&name) or an alias (*name)' : '',
  });
  return folded?.unfold(result) ?? result;
}

function edited(text: string, format: Format, path: Path, value: unknown): string {
  const root = format.tree(text);
  const step = stepOf(text, root);
  /** The value, inside the parents that the path names from this depth on. */
  const from = (depth: number) => withValue(undefined, path.slice(depth), value);
  if (!root) {
    const lines = format.block?.(from(0), step) ?? format.bracketed(from(0), step);
    return withLine(text, indented(text, lines, ''));
  }
  let [parent, holder]: [Value, Member?] = [root];
  for (const [depth, key] of path.entries()) {
    const member = parent.members.findLast((one) => one.key === key);
    const block = parent.style === 'block' ? format.block : undefined;
    const inner = from(depth + 1);
    const isLast = depth === path.length - 1;
    const isList = typeof key === 'number';
    const asBlock = () => block?.(isList ? [inner] : { [key]: inner }, step) ?? '';
    if (!member) {
      const last = parent.members.at(-1);
      // What comes from an alias cannot be deleted here.
      if (value === undefined) return text;
      if (block && last) return addBlock(text, last, asBlock());
      const label = isList ? '' : `${JSON.stringify(key)}: `;
      return addBracketed(text, parent, step, (indent) => label + format.bracketed(inner, indent));
    }
    if (isLast && value === undefined)
      return block ? removeBlock(text, parent, member, holder) : removeBracketed(text, parent, member);
    const { start, end, style, members } = member.value;
    if (
      !isLast &&
      (members.length > 0 || (style === 'bracketed' && (!block || /#/.test(text.slice(start, end)))))
    ) {
      [parent, holder] = [member.value, member];
      continue;
    }
    if (block && isLast) return replaceBlock(text, member, asBlock());
    // An alias gets more keys by being merged.
    const merged = !isLast && style === 'alias' ? `<<: ${text.slice(start, end)}\n` : '';
    if (block) return fillBlock(text, member, merged + block(inner, step), step);
    const lines = format.bracketed(
      inner,
      text.slice(parent.start, parent.end).includes('\n') ? step : undefined,
    );
    return splice(text, start, end, indented(text, lines, indentAt(text, member.start)));
  }
  return text;
}

/** One level of the file's indentation. */
function stepOf(text: string, root: Value | undefined): string {
  const outer = root?.members[0];
  const nested = root?.members.flatMap(({ value }) => (value.style === 'block' ? value.members : []));
  const inner = root?.style === 'block' ? nested?.find(({ key }) => typeof key === 'string') : outer;
  const base = root?.style === 'block' && outer ? indentAt(text, outer.start) : '';
  return (inner && indentAt(text, inner.start).slice(base.length)) || '  ';
}
