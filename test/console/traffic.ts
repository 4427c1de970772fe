// A small shop behind the console, for the tests of the Overview and Calls pages.
import { type ConfigInput, definePlugin, inject, Service, ToolError, z } from 'flowforge-mcp';
import { expect } from 'vitest';
import type { Recorder } from '../../plugins/history/calls/recorder.js';
import { modern, startHttp } from '../support/clients.js';
import { project } from '../support/process.js';
import { tool } from '../support/test-host.js';
import { ADMIN_KEY, AUTH } from './users.js';

export const HOSTILE = '<img src="http://127.0.0.1:1/x" onerror="alert(1)">\u202Egnp.exe';

const tools = [
  tool('shop_find', {
    input: z.object({ note: z.string().optional().describe('A note to keep with the search.') }),
    run: () => 'the-private-result',
  }),
  tool('shop_refund', { run: () => Promise.reject(new ToolError(`The order is closed. ${HOSTILE}`)) }),
  tool('shop_wipe'),
];

/** A host in this process. */
export async function startShop(config: ConfigInput = {}) {
  let recorder: Recorder | undefined;
  @Service()
  class Probe {
    constructor(@inject('history:recorder') private readonly found: Recorder) {}

    init() {
      recorder = this.found;
    }
  }
  const shop = definePlugin({
    name: 'shop',
    tools,
    dependsOn: ['flowforge-mcp/history'],
    providers: [Probe],
  });
  const { url } = await startHttp({
    console: true,
    auth: AUTH,
    store: `${project()}/state.db`,
    rules: { 'similar-tools': 'off' },
    policies: [{ name: 'no-wipes', tools: ['shop_wipe'], action: 'deny' }],
    ...config,
    plugins: [shop, ...(config.plugins ?? [])],
  } as Parameters<typeof startHttp>[0]);
  const bearer = (key: string) => ({ authorization: `Bearer ${key}` });
  const api = (path: string, key = ADMIN_KEY) =>
    fetch(new URL(`/console/api/${path}`, url), { headers: bearer(key) });
  const post = (path: string, body: object, key = ADMIN_KEY) =>
    fetch(new URL(`/console/api/${path}`, url), {
      method: 'POST',
      headers: { ...bearer(key), 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
  const rows = async (search = ''): Promise<Record<string, string>[]> =>
    (await (await api(`calls?${search}`)).json()).rows;
  return {
    url,
    recorder: recorder as Recorder,
    api,
    post,
    rows,
    call: (name: string, args: object = {}, key = ADMIN_KEY, path = '') =>
      modern(url + path).ask('tools/call', { name, arguments: args }, bearer(key)),
    /** Writes what the history has gathered, without waiting for its timer. */
    async recorded(count: number, search?: string) {
      // A line reaches the recorder just after its call is answered.
      const written = () => recorder?.flush().then(() => rows(search));
      await expect.poll(written, { interval: 5, timeout: 10_000 }).toHaveLength(count);
    },
  };
}
