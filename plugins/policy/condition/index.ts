// A policy's `when`: compiled once, and evaluated for each call within a bound on time.
import {
  type ASTNode,
  type Environment,
  ParseError,
  type ParseResult,
  serialize,
} from '@marcbachmann/cel-js';
import { type Call, type DryCall, withinCpuTime } from 'flowforge-mcp';
import { ArgumentReader, startsWith } from './arguments.js';
import { createEnvironment, OWN_METHODS, OWN_SUFFIX } from './environment.js';
import { type Foreseen, foresee } from './foresee.js';
import { type Engine, matcherFor } from './patterns.js';
import { ConditionError, checkFields, mistake, reasonFor } from './problems.js';
import { type CallNode, lastArgumentOf, type Path, readSyntax, textOf } from './syntax.js';
import { Hider, presenceTests } from './unknown.js';
import { Converter, callerOf, type Selection, selectionAt, selectionOf, toolOf } from './values.js';

/** Up to about this many steps, a condition runs without the watchdog, which costs more than most conditions. */
const UNWATCHED_STEPS = 4_000_000;
const TOO_SLOW = 'it takes too long on arguments of this size';

/** The time that is left for the conditions of one call. */
export interface Budget {
  ms: number;
}

interface Values {
  readonly args: unknown;
  readonly caller: { readonly claims: unknown } | undefined;
}

const parser = createEnvironment({ matches: () => false, startsWith });

/** Rejects with a message that shows where the expression is wrong. */
export async function compileCondition(source: string): Promise<Condition> {
  let ast: ASTNode;
  try {
    ast = parser.parse(source).ast;
  } catch (error) {
    throw error instanceof ParseError ? mistake(error.summary, source, error.range?.start) : error;
  }
  const usesPatterns = readSyntax(ast).calls.some(isMatches);
  return new Condition(ast, usesPatterns ? (await import('re2js')).RE2JS : undefined);
}

export class Condition {
  readonly arguments: ArgumentReader;
  private readonly selection: Selection;
  /** The most values that it takes without the watchdog. */
  private readonly unwatchedSize: number;
  private program: ParseResult;
  private presence: ((path: Path) => boolean) | undefined;

  constructor(
    private readonly ast: ASTNode,
    private readonly engine: Engine | undefined,
  ) {
    const syntax = readSyntax(ast);
    const { reads, calls, depth } = syntax;
    for (const read of reads) checkFields(read);
    this.program = this.compile(ast.input);
    const { error, type } = this.program.check();
    if (error) throw mistake(error.summary, ast.input, error.range?.start);
    if (type !== 'bool' && type !== 'dyn')
      throw mistake(`It gives ${type}, and must give true or false.`, ast.input);
    this.selection = selectionOf(reads.map(({ path }) => path));
    this.arguments = new ArgumentReader(syntax);
    // One operation on two values may be quadratic, and each loop multiplies that.
    this.unwatchedSize = calls.some(isCostly) ? -1 : UNWATCHED_STEPS ** (1 / (depth + 2));
  }

  /** The caller's claims that it reads. `all` if it uses them as a whole, or by a computed key. */
  get claims(): readonly string[] | 'all' {
    const claims = selectionAt(selectionAt(this.selection, 'caller'), 'claims');
    return claims === true ? 'all' : [...(claims?.keys() ?? [])];
  }

  /** Never throws. An `error` quotes no value. `prepare` may change the values before they are used. */
  evaluate(
    call: Call | DryCall,
    budget: Budget,
    prepare?: (values: Values) => void,
  ): boolean | { readonly error: string } {
    try {
      const converter = new Converter();
      const caller = selectionAt(this.selection, 'caller');
      const values = {
        args: converter.toMap(this.arguments.read(call), selectionAt(this.selection, 'args')),
        tool: selectionAt(this.selection, 'tool') && toolOf(call),
        caller: caller && callerOf(call.ctx, caller, converter),
      };
      prepare?.(values);
      const result: unknown =
        converter.size <= this.unwatchedSize ? this.program(values) : this.watch(values, budget);
      return typeof result === 'boolean' ? result : { error: 'its condition gives neither true nor false' };
    } catch (error) {
      return { error: reasonFor(error) };
    }
  }

  /** As `evaluate`, or else the unknown values that the result depends on. */
  evaluateDry(
    call: DryCall,
    budget: Budget,
  ): ReturnType<Condition['evaluate']> | { readonly needs: readonly Path[] } {
    const needs: Path[] = [];
    this.presence ??= presenceTests(readSyntax(this.ast));
    const hider = new Hider(this.presence, (path) => needs.push(path));
    const result = this.evaluate(call, budget, ({ args, caller }) => {
      hider.hide(args, call.unknown.args, ['args']);
      hider.hide(caller?.claims, call.unknown.claims, ['caller', 'claims']);
      if (caller && call.unknown.scopes) hider.hideField(caller, 'scopes', ['caller']);
    });
    // CEL passes over an error only where another operand decides, so true or false holds whatever those values are.
    return typeof result === 'boolean' || needs.length === 0 ? result : { needs };
  }

  /** What it gives for every call of this tool, if the arguments that the tool lacks decide that. */
  foresee(tool: Pick<Call, 'listing' | 'plugin'>, lacks: (path: Path) => boolean): Foreseen {
    const evaluate = (node: ASTNode) => {
      try {
        const result: unknown = this.compile(serialize(node))({ tool: toolOf(tool) });
        return typeof result === 'boolean' ? result : undefined;
      } catch {
        return undefined;
      }
    };
    return foresee(this.ast, { lacks, evaluate });
  }

  private watch(values: object, budget: Budget): unknown {
    if (budget.ms < 1) throw new ConditionError(TOO_SLOW);
    const start = process.cpuUsage();
    let isRunning = false;
    const run = () => {
      if (isRunning) this.program = this.compile(this.ast.input);
      isRunning = true;
      try {
        return this.program(values);
      } finally {
        // The watchdog skips this, and may then run it again.
        isRunning = false;
      }
    };
    try {
      return withinCpuTime(budget.ms, run);
    } catch (error) {
      if (!isRunning) throw error;
      // A run that was stopped may leave the libraries' caches half changed.
      this.program = this.compile(this.ast.input);
      throw new ConditionError(TOO_SLOW);
    } finally {
      budget.ms -= process.cpuUsage(start).user / 1000;
    }
  }

  private compile(source: string): ParseResult {
    const environment: Environment = this.engine
      ? createEnvironment({
          matches: matcherFor(readSyntax(this.ast).calls.filter(isMatches), this.engine),
          startsWith,
        })
      : parser;
    const program = environment.parse(source);
    for (const call of readSyntax(program.ast).calls)
      if (call.op === 'rcall' && OWN_METHODS.some((name) => name === call.args[0]))
        call.args[0] += OWN_SUFFIX;
    return program;
  }
}

function isMatches({ args: [name] }: CallNode): boolean {
  return name === 'matches';
}

/** These two may take long even on a short text, if the caller chooses it. */
function isCostly(call: CallNode): boolean {
  return (isMatches(call) || call.args[0] === 'duration') && textOf(lastArgumentOf(call)) === undefined;
}
