// Says what is wrong with a condition: in full at startup, and without any value when it is evaluated.
import { type ASTNode, EvaluationError } from '@marcbachmann/cel-js';
import { didYouMean } from 'flowforge-mcp';
import { FIELDS, OWN_SUFFIX } from './environment.js';
import { pathOf, type Read } from './syntax.js';

/** A reason that is safe to show to a caller. */
export class ConditionError extends Error {}

/** An error that points at a place in the expression. */
export function mistake(problem: string, source: string, position = 0): Error {
  const before = source.slice(0, position).split('\n');
  const column = (before.at(-1) as string).length;
  const line = source.split('\n')[before.length - 1];
  const place = `${before.length > 1 ? `line ${before.length}, ` : ''}column ${column + 1}`;
  const text = problem.replace(OWN_SUFFIX, '');
  return new Error(
    `${text} (at ${place})\n    ${line}\n    ${' '.repeat(column)}^\n  Correct the expression`,
  );
}

/** Throws for a misspelled field of `tool` or `caller`. The library would let one pass inside `has()`. */
export function checkFields({ path, node }: Read): void {
  let fields: unknown = FIELDS;
  for (const [index, field] of path.entries()) {
    if (typeof fields !== 'object' || path[0] === 'args') return;
    const known = Object.keys(fields as object);
    if (!known.includes(field)) {
      const hint = didYouMean(field, known) || ` It has: ${known.join(', ')}.`;
      throw mistake(
        `${path.slice(0, index).join('.')} has no field "${field}".${hint}`,
        node.input,
        node.start,
      );
    }
    fields = Reflect.get(fields as object, field);
  }
}

/** The library's own messages may quote an argument, which may be a secret or a fixed value. */
export function reasonFor(error: unknown): string {
  if (error instanceof ConditionError) return error.message;
  if (!(error instanceof EvaluationError)) return 'a value is too large, or not of a kind that it can use';
  const node = error.node as ASTNode | undefined;
  const path = node && pathOf(node);
  if (error.code === 'no_such_key' && path) return `${path.join('.')} is missing`;
  const problem = /^no_(such|matching)_overload$/.test(error.code)
    ? `a value has the wrong type (${error.summary.replace(OWN_SUFFIX, '')})`
    : `it met the error ${error.code}`;
  return node ? `${problem} at character ${node.pos + 1} of its condition` : problem;
}
