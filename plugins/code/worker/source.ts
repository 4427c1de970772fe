// Turns the code that a model wrote into the source of an async function, with every line in its place.
import { type Expression, type Options, type Program, parse } from 'acorn';

const FENCED = /^(\s*)```[\w-]*(\s[\s\S]*)```\s*$/;
const INTEGER = /^(\d+|0[xob][\da-f]+)$/i;
const UNMARKED = new Set(['VariableDeclaration', 'ReturnStatement']);

export interface Source {
  readonly text: string;
  /** Whether a `return` was put before a last expression that was perhaps written only for its effect. */
  readonly isImplicit: boolean;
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
  const options: Options = {
    ecmaVersion: 'latest',
    allowReturnOutsideFunction: true,
    allowAwaitOutsideFunction: true,
    allowImportExportEverywhere: true,
    onToken({ type, start, end }) {
      if (type.label === 'num' && isLongInteger(code.slice(start, end))) edits.push({ at: end, text: 'n' });
    },
  };
  const program = parse(code, options);
  const ending = addReturn(program, code);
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
  };
}

function isLongInteger(literal: string): boolean {
  const digits = literal.replaceAll('_', '');
  return INTEGER.test(digits) && !Number.isSafeInteger(Number(digits));
}

/** QuickJS records the line of an expression statement, but would report `const { a } = null` on an earlier one. */
function markLines(node: object, edits: Edit[]): void {
  for (const child of Object.values(node)) {
    if (typeof child !== 'object' || child === null) continue;
    if (Array.isArray(node) && UNMARKED.has(child.type)) edits.push({ at: child.start, text: ';0;' });
    markLines(child, edits);
  }
}

/** Models often leave out the `return`, or wrap the script in a function, which they may not call. */
function addReturn({ body }: Program, code: string): { edits: Edit[]; isImplicit?: boolean } {
  const statements = body.filter(({ type }) => type !== 'EmptyStatement');
  const last = statements.at(-1);
  if (last?.type === 'FunctionDeclaration' && last.params.length === 0) {
    const { name } = last.id;
    const isUnused =
      statements.length === 1 || (name === 'main' && !/\bmain\b/.test(code.slice(0, last.start)));
    return { edits: isUnused ? [{ at: last.end, text: `;return ${name}()` }] : [] };
  }
  if (last?.type !== 'ExpressionStatement' && last?.type !== 'ExportDefaultDeclaration') return { edits: [] };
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
  };
}

/** As in `await main()` or `(async () => {…})()`. */
function callsOwnFunction(expression: Expression): boolean {
  if (expression.type === 'AwaitExpression') return callsOwnFunction(expression.argument);
  return expression.type === 'CallExpression' && expression.callee.type !== 'MemberExpression';
}
