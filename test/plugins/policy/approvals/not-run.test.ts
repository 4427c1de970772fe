// An approval is given back if, and only if, the host knows that its call has done nothing.
import { join } from 'node:path';
import { type Context, type Middleware, ToolError } from 'flowforge-mcp';
import { expect, onTestFinished, test } from 'vitest';
import { user } from '../../../credentials/support.js';
import { textOf } from '../../../support/clients.js';
import { guard } from '../../../support/hooks.js';
import { project } from '../../../support/process.js';
import { serve, startFake, tool } from '../../mount/fake.js';
import { approvalHost, httpHost, idOf, skip } from './support.js';

const refuse = () => Promise.reject(new ToolError('Frozen.'));

function specOf(method: string): string {
  const paths = { '/it': { [method]: { operationId: 'it', responses: { 200: { description: 'Done.' } } } } };
  const spec = { openapi: '3.1.0', info: { title: 'Drop', version: '1' }, paths };
  return join(project({ 'api.json': JSON.stringify(spec) }), 'api.json');
}

test('a call that middleware refuses keeps its approval, until that would have expired', async () => {
  let isFrozen = true;
  const freeze: Middleware = (_, next) => (isFrozen ? refuse() : next());
  const { host, ask, approve, lines } = await approvalHost({ middleware: [freeze] });
  for (const repo of ['a', 'b']) await approve(await ask({ repo }));
  skip(59 * 60_000);
  for (const repo of ['a', 'a', 'b']) expect((await host.call('drop', { repo })).text).toBe('Frozen.');
  expect(lines.at(-1)).toMatchObject({ outcome: 'denied', approvalReturned: true });
  isFrozen = false;
  expect((await host.call('drop', { repo: 'a' })).text).toBe('dropped 1');
  expect(await ask({ repo: 'a' })).toBeDefined();
  skip(2 * 60_000);
  expect(await ask({ repo: 'b' })).toBeDefined();
});

test('an approval stays used if any attempt may have run, and no attempt begins once it is given back', async () => {
  let late: (() => Promise<unknown>) | undefined;
  let attempts = 0;
  const retry: Middleware = ({ args }, next) => {
    if (args.repo !== 'late') return next().catch(next);
    late = next;
    return refuse();
  };
  const run = (_: unknown, ctx: Context) => {
    if (++attempts === 2) ctx.markNotRun();
    return refuse();
  };
  const { ask, approve } = await approvalHost({ middleware: [retry] }, { run });
  for (const repo of ['twice', 'late']) {
    await approve(await ask({ repo }));
    expect(await ask({ repo })).toBeUndefined();
  }
  expect(await ask({ repo: 'twice' })).toBeDefined();
  await expect(late?.()).rejects.toThrow('is over');
  expect(attempts).toBe(2);
});

test.each(['mounted server', 'API'])(
  'a call that never reached its %s keeps its approval, and one that may have does not',
  async (kind) => {
    let token = 'the-token-of-dev';
    const fake = await startFake({
      'tools/list': () => ({ tools: [tool('it')] }),
      'tools/call': (_, { response }) => response.destroy(),
    });
    const api = await serve((_, response) => response.destroy());
    onTestFinished(async () => void (await Promise.all([fake.stop(), api.stop()])));
    const server = kind === 'API' ? api : fake;
    const headers = { 'x-token': user('TOKEN') };
    const { call, decide } = await httpHost({
      storeKey: 'k'.repeat(32),
      plugins: [guard('credential', () => token || refuse())],
      ...(kind === 'API'
        ? {
            apis: {
              drop: {
                spec: specOf('post'),
                baseUrl: api.url,
                headers,
              },
            },
          }
        : { mcpServers: { drop: { url: fake.url, headers, required: true } } }),
    });
    await decide(idOf(await call('drop_it')));
    token = '';
    expect(textOf(await call('drop_it'))).toBe('Frozen.');
    token = 'the-token-of-dev';
    expect(textOf(await call('drop_it'))).toMatch(/may have (run|been carried out)/);

    await decide(idOf(await call('drop_it')));
    await server.stop();
    for (const _ of [1, 2]) expect(textOf(await call('drop_it'))).toContain('the connection was refused');
  },
);

test('an approval stays used if the API has answered with a redirect that leads nowhere', async () => {
  const gone = await serve((_, response) => response.end());
  const api = await serve((_, response) => response.writeHead(302, { location: gone.url }).end());
  await gone.stop();
  onTestFinished(async () => void (await api.stop()));
  const { call, decide } = await httpHost({ apis: { drop: { spec: specOf('get'), baseUrl: api.url } } });
  await decide(idOf(await call('drop_it')));
  expect(textOf(await call('drop_it'))).toContain('the connection was refused');
  expect(textOf(await call('drop_it'))).toContain('needs approval');
});
