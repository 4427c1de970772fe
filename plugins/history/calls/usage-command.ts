// The command `usage`.
import {
  Command,
  type CommandContext,
  formatTable,
  formatTime,
  inject,
  OPTIONS,
  ToolError,
} from 'flowforge-mcp';
import type { HostQueries } from '../hosts/types.js';
import type { Options } from '../options.js';
import { sinceIn } from './flags.js';
import { CallHistory } from './history.js';
import { cell, formatMs, inertJson, tellWhatIsMissing } from './terminal.js';
import type { Totals, Usage } from './types.js';

const HEADS = ['CALLS', 'FAILED', 'TIME', 'AVERAGE', 'RESULT CHARS', 'LAST USED'];

type Context = CommandContext<{ since?: string; unused?: boolean; json?: boolean }>;

@Command({
  name: 'usage',
  description: 'Show calls, failures, time and result size, by tool and by caller.',
  flags: {
    '--since <time>': 'such as 1h, 7d or 2027-01-31T09:00Z (default: the whole history)',
    '--unused': 'show the served tools that nobody called instead',
    '--json': 'print it as JSON',
  },
  example: 'usage --unused --since 14d',
})
export class ShowUsage {
  constructor(
    @inject(CallHistory) private readonly history: CallHistory,
    @inject(OPTIONS) private readonly options: Options,
    @inject('history:hosts', { optional: true }) private readonly hosts: HostQueries | undefined,
  ) {}

  async run(ctx: Context): Promise<void> {
    const since = sinceIn(ctx.input.since);
    const hasHistory = await tellWhatIsMissing(ctx, this.history, this.options, since);
    const usage = await this.history.usage({ since });
    if (ctx.input.unused) await this.showUnused(ctx, usage);
    else if (ctx.input.json) ctx.print(inertJson(usage, 2));
    else if (usage.callers.length > 0) ctx.print(tablesOf(usage));
    else if (hasHistory) ctx.tell('No call was recorded in this time.');
  }

  private async showUnused({ input, print, tell }: Context, usage: Usage): Promise<void> {
    const served = await this.hosts?.servedTools();
    if (!served)
      throw new ToolError(
        'No host has served from this store yet, so its tools are not known. Start one first.',
      );
    const used = new Set(usage.tools.map(({ tool }) => tool));
    const unused = served.filter(({ tool }) => !used.has(tool));
    const rows = unused.map(({ tool, plugin }) => [cell(tool, 200), cell(plugin)]);
    if (input.json) print(inertJson(unused, 2));
    else if (unused.length > 0) print(formatTable([['TOOL', 'PLUGIN'], ...rows]));
    if (!input.json) tell(`${unused.length} of the ${served.length} served tools were not called.`);
  }
}

function tablesOf({ tools, callers }: Usage): string {
  const cells = (name: string, { calls, failures, durationMs, resultChars, lastUsed }: Totals) =>
    [
      cell(name, 200),
      calls,
      failures,
      formatMs(durationMs),
      formatMs(durationMs / calls),
      resultChars,
      formatTime(lastUsed),
    ].map(String);
  return [
    formatTable([['TOOL', ...HEADS], ...tools.map((one) => cells(one.tool, one))]),
    formatTable([['CALLER', ...HEADS], ...callers.map((one) => cells(one.callerName ?? one.caller, one))]),
  ].join('\n\n');
}
