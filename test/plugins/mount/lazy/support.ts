import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ConfigInput } from 'flowforge-mcp';
import { vi } from 'vitest';
import { connectFirst, type Message, startHttp } from '../../../support/clients.js';
import { project, writeFiles } from '../../../support/process.js';
import { here } from '../gateway.js';

export const tool = (name: string, description = `Reads the note called ${name}.`) => ({
  name,
  description,
  inputSchema: { type: 'object' },
  annotations: { readOnlyHint: true },
});

export const PLAN = {
  instructions: 'Read before you write.',
  tools: [tool('read')],
  prompts: [{ name: 'greet', description: 'Greets someone.', arguments: [{ name: 'who' }] }],
  resources: [{ name: 'index', uri: 'note://index' }],
  resourceTemplates: [{ name: 'note', uriTemplate: 'note://notes/{id}' }],
};

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** A folder in which server.mjs runs. */
export function notesServer(changes: object = {}) {
  const folder = project();
  const write = (name: string, text = '') => writeFiles(folder, { [name]: text });
  const lines = (name: string) =>
    existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8').trim().split('\n') : [];
  const change = (more: object) => write('server.json', JSON.stringify({ ...PLAN, ...more }));
  const starts = () => lines('starts').map(Number);
  change(changes);
  return {
    folder,
    store: join(folder, 'store.db'),
    entry: { command: process.execPath, args: [here('lazy/server.mjs')], cwd: folder },
    write,
    change,
    starts,
    running: () => starts().filter(isAlive),
    calls: () => lines('calls'),
    /** Keeps the server from finishing this, until the function that it returns is called. */
    hold(what: 'start' | 'call') {
      write(`hold-${what}`);
      return () => rmSync(join(folder, `hold-${what}`));
    },
  };
}

type Server = ReturnType<typeof notesServer>;

export const soon = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 30_000, interval: 5 });

export async function start({ entry, store }: Server, more: object = {}, config: ConfigInput = {}) {
  const host = await startHttp({
    plugins: [],
    store,
    limits: { joinMs: 30_000, loadMs: 30_000, shutdownMs: 10_000 },
    mcpServers: { notes: { ...entry, lazy: true, ...more } },
    ...config,
  });
  const client = await connectFirst(host.url);
  const heard: string[] = [];
  client.fallbackNotificationHandler = async ({ method }) => void heard.push(method);
  return {
    url: host.url,
    client,
    heard,
    call: (args: Message = {}, signal?: AbortSignal): Promise<Message> =>
      client.callTool({ name: 'notes_read', arguments: args }, undefined, { signal }),
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    async close() {
      await client.close();
      host.hangUp();
      await host.close();
    },
  };
}

/** Starts a host and stops it. Says whether that ran the server. */
export async function runs(...args: Parameters<typeof start>) {
  const before = args[0].starts().length;
  await (await start(...args)).close();
  return args[0].starts().length > before;
}

export async function remembered(changes?: object) {
  const server = notesServer(changes);
  await runs(server);
  return server;
}
