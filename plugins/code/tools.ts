// `run_code` and `run_read_only_code`.
import {
  type Context,
  Hook,
  inject,
  type Listing,
  type ListRequest,
  Param,
  type Reply,
  Tool,
  z,
} from 'flowforge-mcp';
import { MAX_MS } from './options.js';
import { Runner } from './runner.js';

const CODE = z.string().min(1).max(1_000_000);

const READ_ONLY = 'run_read_only_code';
const FIND = '`await findTools(query)` searches. ';
const READ = '`await readResult(id)` gives a cut result whole. ';

// A script has its own time limit, and reports progress so that limits.callMs does not end it first.
const maxTimeoutMs = MAX_MS;

@Tool({
  name: READ_ONLY,
  title: 'Run a read-only script',
  description:
    'Run JavaScript that calls read-only tools, and get only what it returns or logs. Use it to filter, count, join or page; ' +
    'to write, use run_code. `await tools.NAME(args)` gives the structured result (an object), else parsed JSON or text, and throws on failure. ' +
    `${FIND}${READ}No network, files or timers.`,
  annotations: { readOnlyHint: true, openWorldHint: true },
  maxTimeoutMs,
})
export class RunReadOnlyCode {
  @Param(
    CODE,
    "An async function's body, e.g. const all = await tools.list_issues({ state: 'open' }); return all.map(i => i.title)",
  )
  code!: string;

  constructor(@inject(Runner) private readonly runner: Runner) {}

  run(ctx: Context): Promise<Reply> {
    return this.runner.run({ code: this.code, isReadOnly: true }, ctx);
  }
}

@Tool({
  name: 'run_code',
  title: 'Run any script',
  description:
    'As run_read_only_code, but `await tools.NAME(args)` runs any tool, even one that changes or deletes data, which may be irreversible. ' +
    'Use it to make many changes in one call.',
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  maxTimeoutMs,
})
export class RunCode {
  @Param(
    CODE,
    "An async JavaScript function's body, e.g. for (const id of [7, 9]) await tools.close_issue({ id }); return 'closed'",
  )
  code!: string;

  constructor(@inject(Runner) private readonly runner: Runner) {}

  run(ctx: Context): Promise<Reply> {
    return this.runner.run({ code: this.code, isReadOnly: false }, ctx);
  }
}

/** Keeps the description from offering a function that the config or the profile has turned off. */
@Hook('listTools')
export class DescribeWhatIsOn {
  private readonly lists = new WeakMap<readonly Listing[], readonly Listing[]>();

  run(tools: readonly Listing[], { isForClient, metaTools }: ListRequest): readonly Listing[] | undefined {
    const [search, results] = [metaTools.includes('find_tools'), metaTools.includes('read_result')];
    if (!isForClient || (search && results)) return undefined;
    const trim = (text = '') => text.replace(FIND, search ? FIND : '').replace(READ, results ? READ : '');
    const listed =
      this.lists.get(tools) ??
      tools.map((tool) =>
        tool.name === READ_ONLY ? { ...tool, description: trim(tool.description) } : tool,
      );
    this.lists.set(tools, listed);
    return listed;
  }
}
