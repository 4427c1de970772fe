// The service that runs a script for a call, with the slots and worker threads that all scripts share.
import { Catalog, type Context, inject, OPTIONS, type Reply, Service, Setup, ToolError } from 'flowforge-mcp';
import { Calls } from './calls.js';
import type { Options } from './options.js';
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

  constructor(
    @inject(Catalog) private readonly catalog: Catalog,
    @inject(Setup) private readonly setup: Setup,
    @inject(OPTIONS) private readonly options: Options,
  ) {
    this.slots = new Slots(options);
  }

  async run({ code, isReadOnly }: Request, ctx: Context): Promise<Reply> {
    const { catalog, setup, options, slots } = this;
    // It would get limits of its own, and could wait for the slot that its caller holds.
    if (ctx.isNested)
      throw new ToolError('A script cannot be run by another script or tool. Call its tools directly.');
    const calls = new Calls({ catalog, setup, ctx, isReadOnly });
    let reports = 0;
    const progress = setInterval(
      () => ctx.progress(++reports, undefined, `Calls so far: ${calls.made.length}`),
      Math.min(PROGRESS_MS, setup.limits.callMs / 3),
    );
    try {
      const script = new Script(options, calls, slots.for(ctx.clientId), [ctx.call.signal, setup.signal]);
      return report(await script.run(code, setup.limits.resultBytes), calls);
    } finally {
      clearInterval(progress);
    }
  }
}
