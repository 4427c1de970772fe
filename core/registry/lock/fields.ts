// The fields in which a pin has changed.
import { isObject } from '../../model/json.js';
import type { Change } from './changes.js';
import { withRequiredSorted } from './pins.js';

/** Each field's dotted path, with its text before and now. A side that lacks the field is empty. */
export function changedFields({ before, after }: Change): { path: string; from: string; to: string }[] {
  const leaves = (value: unknown) => new Map(leavesOf(withRequiredSorted(value), ''));
  const [old, now] = [leaves(before?.value), leaves(after?.value)];
  return [...new Set([...old.keys(), ...now.keys()])].sort().flatMap((path) => {
    const [was, is] = [old.get(path), now.get(path)];
    if (JSON.stringify(was) === JSON.stringify(is) || (!(before && after) && path === 'name')) return [];
    // Text is shown without quotes only if both sides are text, so that a change from 1 to "1" stays visible.
    const isProse = [was, is].every((value) => value === undefined || (typeof value === 'string' && value));
    const [from = '', to = ''] = [was, is].map((value) =>
      isProse ? (value as string | undefined) : JSON.stringify(value),
    );
    return { path, from, to };
  });
}

/** Each value with its dotted path. A list of plain values counts as one. */
function leavesOf(value: unknown, path: string): [path: string, value: unknown][] {
  const step = (key: string) => (/^[\w$-]+$/.test(key) ? `${path && '.'}${key}` : `[${JSON.stringify(key)}]`);
  if (isObject(value) && Object.keys(value).length > 0)
    return Object.entries(value).flatMap(([key, child]) => leavesOf(child, path + step(key)));
  if (Array.isArray(value) && value.some((item) => typeof item === 'object'))
    return value.flatMap((item, index) => leavesOf(item, `${path}[${index}]`));
  return value === undefined ? [] : [[path, value]];
}
