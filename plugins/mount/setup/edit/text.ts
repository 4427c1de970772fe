// Sets or deletes values in the text of a JSON or YAML file, and leaves every other line as it is.
import { isDeepStrictEqual } from 'node:util';
import { addBlock, fillBlock, removeBlock, replaceBlock } from './block.js';
import { addBracketed, removeBracketed } from './bracketed.js';
import { fold } from './fold.js';
import { json } from './json.js';
import type { Path, Value } from './tree.js';
import { EditError, type Format, indentAt, indented, lineBreakOf, type Member, splice } from './tree.js';
import { yaml } from './yaml.js';

/** Without a `value` it deletes. Missing parents are made, and the index after a list's last item appends. */
export interface Edit {
  readonly path: Path;
  readonly value?: unknown;
}

/** `json` allows comments and trailing commas. */
export type FormatName = 'json' | 'yaml';

const FORMATS: Record<FormatName, Format> = { json, yaml };
const BOM = /^\ufeff?/;

/** What the text holds: `{}` if it has only comments. It throws an `EditError`. */
export function parseText(text: string, format: FormatName): unknown {
  return FORMATS[format].parse(text.replace(BOM, '')) ?? {};
}

/** Each result is parsed, and must differ from the text before it by just that edit. Otherwise it throws an `EditError`. */
export function editText(whole: string, format: FormatName, edits: readonly Edit[]): string {
  let text = whole.replace(BOM, '');
  const bom = whole.slice(0, whole.length - text.length);
  // Every edit parses the text three times.
  const keys = edits.map(({ path }) => path[0]);
  const folded = format === 'json' && !keys.includes(undefined) ? fold(text, keys) : undefined;
  text = folded?.text ?? text;
  for (const { path, value: given } of edits) {
    const value = given === undefined ? given : JSON.parse(JSON.stringify(given));
    const before = parseText(text, format);
    if (isDeepStrictEqual(valueAt(before, path), value)) continue;
    const expected = withValue(before, path, value);
    text = edited(text, FORMATS[format], path, value);
    if (!holds(text, format, expected)) {
      const cause = format === 'yaml' ? ', perhaps through an anchor (&name) or an alias (*name)' : '';
      throw new EditError(`would change in more than ${path.join('.')}${cause}. Edit it by hand.`);
    }
  }
  return bom + (folded?.unfold(text) ?? text);
}

export function valueAt(whole: unknown, path: Path): unknown {
  return path.reduce(
    (value, key) => (Object.hasOwn(Object(value), key) ? Object(value)[key] : undefined),
    whole,
  );
}

function holds(text: string, format: FormatName, expected: unknown): boolean {
  try {
    return isDeepStrictEqual(parseText(text, format), expected);
  } catch {
    return false;
  }
}

/** A copy with the value at the path set, or without a value deleted. */
export function withValue(whole: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const isList = typeof key === 'number';
  const parent = whole ?? (isList ? [] : {});
  if (typeof parent !== 'object' || Array.isArray(parent) !== isList)
    throw new EditError(`has no ${isList ? 'list' : 'object'} where "${key}" belongs. Correct it.`);
  const inner = withValue(valueAt(parent, [key]), rest, value);
  if (Array.isArray(parent)) return parent.toSpliced(Number(key), 1, ...(inner === undefined ? [] : [inner]));
  return Object.fromEntries(
    Object.entries({ ...parent, [key]: inner }).filter(([, one]) => one !== undefined),
  );
}

function edited(text: string, format: Format, path: Path, value: unknown): string {
  const root = format.tree(text);
  const step = stepOf(text, root);
  /** The value, inside the parents that the path names from this depth on. */
  const from = (depth: number) => withValue(undefined, path.slice(depth), value);
  if (!root) {
    const lines = format.block?.(from(0), step) ?? format.bracketed(from(0), step);
    return text + (/[^\n]$/.test(text) ? lineBreakOf(text) : '') + indented(text, `${lines}\n`, '');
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
