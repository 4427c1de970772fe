// Completes the IDs of runs, functions and skills in prompts and resource templates.
import type { Completer, Context } from 'flowforge-mcp';
import { FlowForgeApi } from './api/client.js';
import type { Model } from './api/types.js';
import { rows } from './results.js';

/** Offers the IDs of the latest 100 runs, or of those with this status. */
export function runIds(status?: Model<'RunStatus'>): Completer {
  return byPrefix(async (api, ctx) => {
    const { runs } = await api.get(ctx, '/api/v1/runs', { query: { status, page_size: 100 } });
    return rows(runs).map((run) => run.id);
  });
}

export const waitingRunIds: Completer = byPrefix(async (api, ctx) => {
  const { approvals } = await api.get(ctx, '/api/v1/approvals', {
    query: { status: 'pending', page_size: 100 },
  });
  return rows(approvals).map((approval) => approval.run_id);
});

export const functionIds: Completer = byPrefix(async (api, ctx) => {
  const { functions } = await api.get(ctx, '/api/v1/functions', {});
  return rows(functions).map((each) => each.function_id);
});

export const skillIds: Completer = byPrefix(async (api, ctx) => {
  const { skills } = await api.get(ctx, '/api/v1/skills', {});
  return rows(skills).map((skill) => skill.id);
});

// Nothing is cached, as the next caller may have another workspace's key.
function byPrefix(read: (api: FlowForgeApi, ctx: Context) => Promise<string[]>): Completer {
  return async (typed, { resolve, ctx }) => {
    const ids = new Set(await read(resolve(FlowForgeApi), ctx));
    return [...ids].filter((id) => id.toLowerCase().startsWith(typed.toLowerCase()));
  };
}
