import { fileURLToPath } from 'node:url';
import type { ConfigInput } from 'flowforge-mcp';
import { onTestFinished, vi } from 'vitest';
import { connectSecond, type Message, startHttp, textOf } from '../../support/clients.js';

export const here = (file: string) => fileURLToPath(new URL(file, import.meta.url));

/** The entry that starts child.mjs with this environment. */
export const child = (env: Record<string, string> = {}) => ({
  command: process.execPath,
  args: [here('child.mjs')],
  env,
});

export const eventually = <T>(check: () => T | Promise<T>) =>
  vi.waitFor(check, { timeout: 30_000, interval: 25 });

/** A host in this process that mounts these servers, with its log and a 2026 client. */
export async function mount(mcpServers: ConfigInput['mcpServers'], more: ConfigInput = {}, headers = {}) {
  let log = '';
  const spy = vi.spyOn(process.stderr, 'write').mockImplementation((line) => {
    log += line;
    return true;
  });
  onTestFinished(() => spy.mockRestore());
  const limits = { joinMs: 30_000, loadMs: 30_000, ...more.limits };
  const host = await startHttp({ plugins: [], log: { level: 'info' }, ...more, limits, mcpServers });
  const client = await connectSecond(host.url, {}, headers);
  const call = (name: string, args: Message = {}): Promise<Message> =>
    client.callTool({ name, arguments: args });
  return {
    ...host,
    client,
    call,
    log: () => log,
    json: async (name: string, args?: Message) => JSON.parse(textOf(await call(name, args))),
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
  };
}

const key = (name: string) => `${name}-0123456789-0123456789-0123456789`;

/** Two callers, `ann` and `bob`. */
export const TWO_KEYS = {
  auth: { type: 'api-key', keys: ['ann', 'bob'].map((name) => ({ name, secret: key(name), scopes: [] })) },
} satisfies ConfigInput;

export const as = (name: string) => ({ authorization: `Bearer ${key(name)}` });
