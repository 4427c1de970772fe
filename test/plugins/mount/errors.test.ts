import { expect, test } from 'vitest';
import { connectFirst, modern, post, rpc, serveArgs } from '../../support/clients.js';
import { startFake } from './fake.js';
import { mount } from './gateway.js';

const BUSY = { code: -32002, message: 'Server busy', data: { retryIn: 1 } };
const CALL = { name: 'up_work' };

const startBusy = () =>
  startFake({
    'tools/call': ({ arguments: args }) => Promise.reject({ ...BUSY, ...args }),
    'resources/list': () => ({ resources: [{ uri: 'a://b', name: 'b' }] }),
    'resources/read': () => Promise.reject(BUSY),
  });

test.each(['HTTP', 'stdio'])('error -32002 reaches a 2025 client on %s as it is', async (transport) => {
  const mcpServers = { up: { url: (await startBusy()).url, required: true } };
  const client = await connectFirst(
    transport === 'stdio' ? serveArgs({ plugins: [], mcpServers }) : (await mount(mcpServers)).url,
  );
  const busy = { code: -32002, data: BUSY.data };

  await expect(client.callTool(CALL)).rejects.toMatchObject(busy);
  await expect(client.readResource({ uri: 'a://b' })).rejects.toMatchObject(busy);
  await expect(client.callTool({ ...CALL, arguments: { code: -32602 } })).rejects.toMatchObject({
    code: -32602,
  });
});

test('error -32002 reaches a 2025 client without a session, and is -32602 in 2026', async () => {
  const { url } = await mount({ up: { url: (await startBusy()).url } }, { http: { stateless: true } });

  expect(await (await post(url, rpc('tools/call', CALL))).text()).toContain('"code":-32002');
  expect((await modern(url).ask('tools/call', CALL)).error).toEqual({ ...BUSY, code: -32602 });
});
