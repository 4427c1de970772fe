// Counts the nested calls that a client's call has made, so that it can say what has run when it pauses.
import { clipList } from '../model/clip-list.js';

/** A call that waits for an answer is in neither state. */
type State = 'running' | 'succeeded';

/** By the signal of the client's call, then by the tool's name. */
const counts: Record<State, WeakMap<AbortSignal, Map<string, number>>> = {
  running: new WeakMap(),
  succeeded: new WeakMap(),
};

export function countNestedCall(root: AbortSignal, state: State, name: string, change = 1): void {
  const byName = counts[state].get(root) ?? new Map<string, number>();
  const count = (byName.get(name) ?? 0) + change;
  if (count > 0) byName.set(name, count);
  else byName.delete(name);
  counts[state].set(root, byName);
}

/** Such as `close_issue ×2, list_issues ×1`. Empty if there are none. */
export function describeNestedCalls(root: AbortSignal, state: State): string {
  return clipList(
    [...(counts[state].get(root) ?? [])].map(([name, count]) => `${name} ×${count}`),
    1000,
  );
}
