// Works out what a condition gives for a tool that lacks some arguments, whatever the other values are.
import type { ASTNode } from '@marcbachmann/cel-js';
import { childrenOf, type Path, pathOf, readSyntax, testedPath } from './syntax.js';

/** `undefined` if it depends on the call. */
export type Foreseen = boolean | 'error' | undefined;

export interface Known {
  /** Gets a path below `args`. */
  lacks(path: Path): boolean;
  /** Evaluates a part of the condition that uses only `tool`. */
  evaluate(node: ASTNode): Foreseen;
}

export function foresee(node: ASTNode, known: Known): Foreseen {
  const isMissing = (path: Path | undefined) =>
    path?.[0] === 'args' && path.length > 1 && known.lacks(path.slice(1));
  const of = (child: ASTNode) => foresee(child, known);
  if (readSyntax(node).reads.every(({ path }) => path[0] === 'tool')) return known.evaluate(node);
  if (isMissing(testedPath(node))) return false;
  switch (node.op) {
    case '&&':
    case '||': {
      // As in CEL, an operand that decides wins over an error in the other.
      const [deciding, results] = [node.op === '||', node.args.map(of)];
      if (results.includes(deciding)) return deciding;
      if (results.includes(undefined)) return undefined;
      return results.includes('error') ? 'error' : !deciding;
    }
    case '!_': {
      const result = of(node.args);
      return typeof result === 'boolean' ? !result : result;
    }
    case '?:': {
      const test = of(node.args[0]);
      return typeof test === 'boolean' ? of(node.args[test ? 1 : 2]) : test;
    }
    case '.?':
    case '[?]':
      return undefined;
    case 'call': {
      const [name, [field]] = node.args;
      if (name !== 'has' || field?.op !== '.') break;
      if (of(field.args[0]) === 'error') return 'error';
      return isMissing(pathOf(field)) ? false : undefined;
    }
    case 'rcall':
      // The body of a loop may never run.
      if (readSyntax(node).depth > 0) return of(node.args[1]) === 'error' ? 'error' : undefined;
  }
  return isMissing(pathOf(node)) || childrenOf(node).some((child) => of(child) === 'error')
    ? 'error'
    : undefined;
}
