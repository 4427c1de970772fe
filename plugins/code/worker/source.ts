// Turns the code that a model wrote into the source of an async function, with every line in its place.
import { type AnyNode, type Comment, type Expression, type Options, type Program, parse } from 'acorn';

const FENCED = /^(\s*)```[\w-]*(\s[\s\S]*)```\s*$/;
const INTEGER = /^(\d+|0[xob][\da-f]+)$/i;
const UNMARKED = new Set(['VariableDeclaration', 'ReturnStatement']);

const OPTIONS: Options = {
  ecmaVersion: 'latest',
  allowReturnOutsideFunction: true,
  allowAwaitOutsideFunction: true,
  allowImportExportEverywhere: true,
  locations: true,
};

export interface Source {
  readonly text: string;
  /** Whether a `return` was put before a last expression that was perhaps written only for its effect. */
  readonly isImplicit: boolean;
  /** The name of a function that seems to be the whole script, but is not called. */
  readonly uncalled: string | undefined;
}

/** Replaces `removed` characters at `at`. */
interface Edit {
  readonly at: number;
  readonly text: string;
  readonly removed?: number;
}

/** Throws acorn's `SyntaxError`, which has `loc`. */
export function prepare(written: string): Source {
  const code = written.replace(FENCED, '$1$2');
  const edits: Edit[] = [];
  const comments: Comment[] = [];
  let mains = 0;
  const program = parse(code, {
    ...OPTIONS,
    onComment: comments,
    onToken({ type, start, end }) {
      if (type.label === 'num' && isLongInteger(code.slice(start, end))) edits.push({ at: end, text: 'n' });
      if (type.label === 'name' && code.slice(start, end) === 'main' && code[start - 1] !== '.') mains++;
    },
  });
  const ending = addReturn(program, code, comments, mains === 1);
  markLines(program, edits);
  let text = '';
  let from = 0;
  for (const edit of [...edits, ...ending.edits].sort((a, b) => a.at - b.at)) {
    text += code.slice(from, edit.at) + edit.text;
    from = edit.at + (edit.removed ?? 0);
  }
  return {
    text: `(async function () {${text}${code.slice(from)}\n})`,
    isImplicit: ending.isImplicit === true,
    uncalled: ending.uncalled,
  };
}

function isLongInteger(literal: string): boolean {
  const digits = literal.replaceAll('_', '');
  return INTEGER.test(digits) && !Number.isSafeInteger(Number(digits));
}

/** What is called on this line, such as `text.split`, innermost first. QuickJS does not say what was "not a function". */
export function calledAt(written: string, line: number): string[] {
  const names = new Set<string>();
  walk(parse(written.replace(FENCED, '$1$2'), OPTIONS), (node) => {
    if (
      node.type === 'CallExpression' &&
      node.loc &&
      node.loc.start.line <= line &&
      line <= node.loc.end.line
    )
      names.add(nameOf(node.callee));
  });
  return [...names].filter((name) => !/^(tools|console)\.[^.]+$/.test(name));
}

/** Without literals, which may be secrets. */
function nameOf(node: AnyNode): string {
  if (node.type === 'Identifier') return node.name;
  return node.type === 'MemberExpression' && !node.computed
    ? `${nameOf(node.object)}.${nameOf(node.property)}`
    : '(…)';
}

/** Visits each node after its children. */
function walk(parent: object, visit: (node: AnyNode, isInList: boolean) => void): void {
  for (const child of Object.values(parent)) {
    if (typeof child !== 'object' || child === null) continue;
    walk(child, visit);
    if ('type' in child) visit(child, Array.isArray(parent));
  }
}

function markLines(program: Program, edits: Edit[]): void {
  walk(program, (node, isInList) => {
    // QuickJS records the line of an expression statement, but would report `const { a } = null` on an earlier one.
    if (isInList && UNMARKED.has(node.type)) edits.push({ at: node.start, text: ';0;' });
    if (node.type !== 'ThrowStatement') return;
    // Only an `Error` has a stack.
    const { start, end } = node.argument;
    edits.push({ at: start, text: ` __thrownAt(${node.loc?.start.line}, (` }, { at: end, text: '))' });
  });
}

/** Models often leave out the `return`, or wrap the script in a function, which they may not call. */
function addReturn(
  { body }: Program,
  code: string,
  comments: readonly Comment[],
  isMainUnused: boolean,
): { edits: Edit[]; isImplicit?: boolean; uncalled?: string } {
  const statements = body.filter(({ type }) => type !== 'EmptyStatement');
  const last = statements.at(-1);
  if (statements.length === 1 && last?.type === 'FunctionDeclaration' && last.params.length === 0) {
    const { name } = last.id;
    // Its call may have been commented out on purpose.
    if (comments.some(({ value }) => value.split(/[^\w$]+/).includes(name)))
      return { edits: [], uncalled: name };
    return { edits: [{ at: code.length, text: `\n;return ${name}()` }] };
  }
  const hasMain = statements.some((node) => node.type === 'FunctionDeclaration' && node.id.name === 'main');
  const uncalled = hasMain && isMainUnused ? 'main' : undefined;
  if (last?.type !== 'ExpressionStatement' && last?.type !== 'ExportDefaultDeclaration')
    return { edits: [], uncalled };
  const isExport = last.type === 'ExportDefaultDeclaration';
  const value = isExport ? last.declaration : last.expression;
  const isFunction = value.type.includes('Function');
  const end = last.end - (code[last.end - 1] === ';' ? 1 : 0);
  const removed = isExport ? (/^export\s+default/.exec(code.slice(last.start))?.[0].length ?? 0) : 0;
  return {
    edits: [
      { at: last.start, text: ';0;return (', removed },
      { at: end, text: isFunction ? ')()' : ')' },
    ],
    isImplicit: !isExport && !isFunction && !callsOwnFunction(last.expression),
    uncalled,
  };
}

/** As in `await main()` or `(async () => {…})()`. */
function callsOwnFunction(expression: Expression): boolean {
  if (expression.type === 'AwaitExpression') return callsOwnFunction(expression.argument);
  return expression.type === 'CallExpression' && expression.callee.type !== 'MemberExpression';
}
