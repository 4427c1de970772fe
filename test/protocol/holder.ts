import { once } from 'node:events';
import type { Context } from 'flowforge-mcp';
import { gate, tool } from '../support/test-host.js';

/** A tool called `hold` that runs until it is released or aborted, and what a test needs to watch it. */
export function holder(first: (ctx: Context) => void = () => {}) {
  const signals: AbortSignal[] = [];
  const { open, opened } = gate();
  const hold = tool('hold', {
    async run(_, ctx) {
      signals.push(ctx.signal);
      first(ctx);
      await Promise.race([opened, once(ctx.signal, 'abort')]);
      return 'released';
    },
  });
  return { hold, signals, release: open };
}
