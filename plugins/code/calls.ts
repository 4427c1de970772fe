// Makes a script's tool calls, and keeps a record of each.
import { EventEmitter, once } from 'node:events';
import {
  type Catalog,
  type Context,
  type Listing,
  maskArguments,
  parseJson,
  sizeOfJson,
  ToolError,
} from 'flowforge-mcp';
import type { Answer, ToolCall } from './messages.js';
import { MIB } from './options.js';
import { excerpt, type SplitResult, splitResult } from './tool-result.js';

/** The most memory that one call's arguments may take once they are parsed. */
const ARGUMENT_BYTES = 16 * MIB;
/** Longer arguments are not kept in a call's record. */
const KEPT_CHARS = 2000;

export interface CallRecord {
  readonly name: string;
  readonly line: number | undefined;
  /** The name with the start of the arguments, without their secrets. */
  label: string;
  /** As JSON, if they are short. */
  readonly args: string | undefined;
  state: 'running' | 'succeeded' | 'failed';
  /** For a failed call, the start of its error. */
  error?: string;
  notes: readonly string[];
}

interface Scope {
  readonly catalog: Catalog;
  readonly ctx: Context;
  readonly isReadOnly: boolean;
}

export class Calls {
  readonly made: CallRecord[] = [];
  private readonly answers: Answer[] = [];
  private readonly changes = new EventEmitter();
  private readonly waits = { questions: 0, starts: 0 };
  /** The running calls that have asked something. */
  private readonly asked = new Set<CallRecord>();

  constructor(private readonly scope: Scope) {}

  /** Whether a call waits for the user's answer. */
  get isAsking(): boolean {
    return this.waits.questions > 0;
  }

  /** Whether a call waits for its server to start. */
  get awaitsStart(): boolean {
    return this.waits.starts > 0;
  }

  get oldestRunning(): CallRecord | undefined {
    return this.made.find(({ state }) => state === 'running');
  }

  /** Calls that have asked together end together, so that the next ones can ask together too. */
  get hasAnswer(): boolean {
    return this.answers.length > 0 && this.asked.size === 0;
  }

  takeAnswer(): Answer | undefined {
    return this.hasAnswer ? this.answers.shift() : undefined;
  }

  /** Waits until `isDone`, which is tried whenever a call ends, or begins or ends a wait. */
  async until(isDone: () => boolean, signal: AbortSignal): Promise<void> {
    while (!isDone()) await once(this.changes, 'change', { signal });
  }

  start({ id, name, args, line }: ToolCall): void {
    const record: CallRecord = {
      name,
      line,
      label: `${name}(…)`,
      args: args.length > KEPT_CHARS ? undefined : args,
      state: 'running',
      notes: [],
    };
    this.made.push(record);
    this.call(record, args)
      .catch((error: Error) => ({ isError: true, text: error.message, notes: [] }))
      .then(({ isError, text, notes }) => {
        record.state = isError ? 'failed' : 'succeeded';
        record.notes = notes;
        this.asked.delete(record);
        if (isError) record.error = excerpt(text, 120).replace(/\s+/g, ' ');
        this.answers.push({ id, isError, text });
        this.changes.emit('change');
      });
  }

  private async call(record: CallRecord, args: string): Promise<SplitResult> {
    const { name } = record;
    const { catalog, ctx, isReadOnly } = this.scope;
    if (name === 'find_tools' && !catalog.hasMetaTool(name, ctx))
      throw new Error('This server has search turned off (search: false).');
    if (name === 'read_result' && !catalog.hasMetaTool(name, ctx))
      throw new Error('This server keeps no results (results: false).');
    if (sizeOfJson(args) > ARGUMENT_BYTES)
      throw new Error('The arguments are too large. Send less at a time.');
    const result = await catalog.call(name, parseJson(args) as Record<string, unknown>, ctx, {
      check(tool) {
        // Only the schema tells every secret, and after a redirect it is not that of these arguments.
        const shown =
          tool.name === name ? JSON.stringify(maskArguments(JSON.parse(args), tool.inputSchema ?? {})) : '…';
        record.label = `${tool.name}(${excerpt(shown, 100)})`;
        if (isReadOnly) requireReadOnly(tool);
      },
      onQuestion: (answered) => {
        this.asked.add(record);
        this.count('questions', answered);
      },
      onStarting: (started) => this.count('starts', started),
    });
    return splitResult(result);
  }

  private count(wait: keyof Calls['waits'], ended: Promise<unknown>): void {
    const add = (change: number) => {
      this.waits[wait] += change;
      this.changes.emit('change');
    };
    add(1);
    ended.then(() => add(-1));
  }
}

function requireReadOnly({ name, annotations }: Listing): void {
  if (annotations?.readOnlyHint !== true)
    throw new ToolError(`${name} is not marked read-only, so it was not run. Use run_code.`);
}
