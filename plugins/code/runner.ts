// The service that runs a script for a call, with the slots that all scripts share.
import { Catalog, type Context, inject, OPTIONS, type Reply, Service, Setup, ToolError } from 'flowforge-mcp';
import { Calls } from './calls.js';
import { limitsFor, type Options } from './options.js';
import { report } from './report.js';
import { Script } from './script.js';
import { Slots } from './slots.js';

const PROGRESS_MS = 5000;

export interface Request {
  readonly code: string;
  readonly isReadOnly: boolean;
}

@Service()
export class Runner {
  private readonly slots: Slots;
  private readonly scripts = new Set<Script>();

  constructor(
    @inject(Catalog) private readonly catalog: Catalog,
    @inject(Setup) private readonly setup: Setup,
    @inject(OPTIONS) private readonly options: Options,
  ) {
    this.slots = new Slots(options);
  }

  async run({ code, isReadOnly }: Request, ctx: Context): Promise<Reply> {
    const { catalog, setup, options, slots, scripts } = this;
    // It would get limits of its own, and could wait for the slot that its caller holds.
    if (ctx.isNested && !ctx.isFromRoute)
      throw new ToolError('A script cannot be run by another script or tool. Call its tools directly.');
    // Here, not at its first call, where the script could catch the refusal of a bad token.
    ctx.waitForAnswers();
    const calls = new Calls({ catalog, ctx, isReadOnly });
    let reports = 0;
    const progress = setInterval(
      () => ctx.progress(++reports, undefined, `Calls so far: ${calls.made.length}`),
      Math.min(PROGRESS_MS, setup.limits.callMs / 3),
    );
    const script = new Script(limitsFor(options, ctx), calls, slots.for(ctx.clientId));
    scripts.add(script);
    try {
      ctx.call.signal.throwIfAborted();
      ctx.call.signal.addEventListener('abort', () => script.stop('It was cancelled.'));
      const hasSearch = catalog.hasMetaTool('find_tools', ctx);
      const request = { code, outputChars: setup.limits.resultBytes, hasSearch };
      return report(await script.run(request), calls);
    } finally {
      clearInterval(progress);
      scripts.delete(script);
    }
  }

  dispose(): void {
    for (const script of this.scripts) script.stop('The script was stopped by a reload or a shutdown.');
  }
}
