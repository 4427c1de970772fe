// CEL's `matches`, in RE2's syntax and in linear time.
import type { RE2JS } from 're2js';
import { ConditionError, mistake } from './problems.js';
import { type CallNode, lastArgumentOf, textOf } from './syntax.js';

/** For a pattern that is made from a call's values. */
const LONGEST_PATTERN = 1000;

export type Engine = typeof RE2JS;

/** Compiles the patterns that are written out in these calls of `matches`, and throws for one that is not valid. */
export function matcherFor(
  calls: readonly CallNode[],
  engine: Engine | undefined,
): (text: string, pattern: string) => boolean {
  const compile = (pattern: string) => (engine as Engine).compile(pattern);
  const written = new Map<string, RE2JS>();
  for (const node of calls.map(lastArgumentOf)) {
    const pattern = textOf(node);
    try {
      if (pattern !== undefined) written.set(pattern, compile(pattern));
    } catch (error) {
      throw mistake(`This is no RE2 pattern: ${(error as Error).message}`, node?.input ?? '', node?.start);
    }
  }
  const compileNow = (pattern: string) => {
    try {
      if (pattern.length <= LONGEST_PATTERN) return compile(pattern);
    } catch {}
    throw new ConditionError('a pattern for matches() is too long or not valid');
  };
  return (text, pattern) => (written.get(pattern) ?? compileNow(pattern)).test(text);
}
