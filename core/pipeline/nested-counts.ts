// Counts the nested calls that a client's call has made, so that it can say what has run when it pauses.
import { clipList } from '../model/clip-list.js';

/** By the signal of the client's call, then by the tool's name. */
const counts = new WeakMap<AbortSignal, Map<string, number>>();

export function countNestedCall(root: AbortSignal, name: string): void {
  const byName = counts.get(root) ?? new Map<string, number>();
  counts.set(root, byName.set(name, (byName.get(name) ?? 0) + 1));
}

/** Such as `close_issue ×2, list_issues ×1`. Empty if there were none. */
export function describeNestedCalls(root: AbortSignal): string {
  return clipList(
    [...(counts.get(root) ?? [])].map(([name, count]) => `${name} ×${count}`),
    1000,
  );
}
