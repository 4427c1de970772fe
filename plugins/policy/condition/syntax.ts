// Reads an expression's syntax tree: which values it uses, and how its cost grows with them.
import type { ASTNode } from '@marcbachmann/cel-js';

const VARIABLES = ['args', 'tool', 'caller'];
const LOOPS = ['all', 'exists', 'exists_one', 'map', 'filter'];

/** A variable and the fields that follow it, as `['args', 'owner']`. */
export type Path = readonly string[];

export interface Read {
  readonly path: Path;
  readonly node: ASTNode;
}

export type CallNode = Extract<ASTNode, { op: 'call' | 'rcall' }>;

export interface Syntax {
  /** Each path whose value is used, with all that lies below it. */
  readonly reads: Read[];
  /** The fields that it names where no path leads, as in the items of a list. */
  readonly innerFields: Set<string>;
  /** Whether it may read a field that it does not name, as in `files[name]`. */
  hasComputedKeys: boolean;
  readonly calls: CallNode[];
  /** How deep its loops nest. */
  depth: number;
}

export function readSyntax(ast: ASTNode): Syntax {
  const syntax: Syntax = { reads: [], innerFields: new Set(), hasComputedKeys: false, calls: [], depth: 0 };
  const visit = (node: ASTNode, locals: readonly string[], depth: number): void => {
    syntax.depth = Math.max(syntax.depth, depth);
    const path = pathOf(node) ?? testedPath(node);
    if (path && !locals.includes(path[0] as string)) {
      syntax.reads.push({ path, node });
      return;
    }
    const field = node.op === 'in' ? textOf(node.args[0]) : fieldOf(node);
    if (field !== undefined) syntax.innerFields.add(field);
    if ((node.op === '[]' || node.op === '[?]') && node.args[1].op !== 'value') syntax.hasComputedKeys = true;
    if (node.op === 'call' || node.op === 'rcall') syntax.calls.push(node);
    const isLoop = node.op === 'rcall' && LOOPS.includes(node.args[0]);
    if (node.op === 'rcall' && (isLoop || node.args[0] === 'bind')) {
      const [, receiver, [variable, ...rest]] = node.args;
      const [outer, body] = isLoop ? [[receiver], rest] : [rest.slice(0, 1), rest.slice(1)];
      for (const child of outer) visit(child, locals, depth);
      for (const child of body) visit(child, [...locals, String(variable?.args)], depth + Number(isLoop));
    } else for (const child of childrenOf(node)) visit(child, locals, depth);
  };
  visit(ast, [], 0);
  return syntax;
}

/** The paths below `args` that are read, and all that lead to them, each once. */
export function argumentPathsIn(reads: readonly Read[]): Path[] {
  const paths = reads.flatMap(({ path: [variable, ...fields] }) =>
    variable === 'args' ? fields.map((_, index) => fields.slice(0, index + 1)) : [],
  );
  return [...new Map(paths.map((path) => [JSON.stringify(path), path])).values()];
}

/** The path that a node spells out, as `args.owner` and `args["owner"]` do. */
export function pathOf(node: ASTNode): Path | undefined {
  if (node.op === 'id') return VARIABLES.includes(node.args) ? [node.args] : undefined;
  return below(childrenOf(node)[0] as ASTNode, fieldOf(node));
}

function fieldOf(node: ASTNode): string | undefined {
  if (node.op === '.' || node.op === '.?') return node.args[1];
  return node.op === '[]' || node.op === '[?]' ? textOf(node.args[1]) : undefined;
}

/** The path that `"owner" in args` asks for. Anything but these two variables may be a list. */
export function testedPath(node: ASTNode): Path | undefined {
  if (node.op !== 'in') return undefined;
  const [key, map] = node.args;
  return ['args', 'caller.claims'].includes(pathOf(map)?.join('.') ?? '')
    ? below(map, textOf(key))
    : undefined;
}

/** The value of a string literal. */
export function textOf(node: ASTNode | undefined): string | undefined {
  return node?.op === 'value' && typeof node.args === 'string' ? node.args : undefined;
}

export function lastArgumentOf(call: CallNode): ASTNode | undefined {
  return (call.op === 'call' ? call.args[1] : call.args[2]).at(-1);
}

export function childrenOf(node: ASTNode): ASTNode[] {
  if (node.op === 'value') return [];
  return ([node.args] as unknown[]).flat(2).filter((child): child is ASTNode => typeof child === 'object');
}

function below(parent: ASTNode, field: string | undefined): Path | undefined {
  const path = field === undefined ? undefined : pathOf(parent);
  return path && [...path, field as string];
}
