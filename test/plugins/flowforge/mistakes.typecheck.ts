// Never run: `tsc` fails if one of these mistakes starts to compile.
import type { Context } from 'flowforge-mcp';
import type { FlowForgeApi } from '../../../plugins/flowforge/api/client.js';

export async function mistakes(api: FlowForgeApi, ctx: Context): Promise<void> {
  // @ts-expect-error: no such route
  await api.get(ctx, '/api/v1/run', {});
  // @ts-expect-error: the route does not take this method
  await api.delete(ctx, '/api/v1/runs', {});
  // @ts-expect-error: the ID is missing
  await api.get(ctx, '/api/v1/runs/{run_id}', {});
  // @ts-expect-error: it is page_size
  await api.get(ctx, '/api/v1/runs', { query: { status: 'failed', limit: 5 } });
  // @ts-expect-error: it is data
  await api.post(ctx, '/api/v1/events', { body: { name: 'a', payload: {} } });
  // @ts-expect-error: the answer has no such field
  (await api.get(ctx, '/api/v1/runs', {})).items;
}
