import { createServer, type IncomingHttpHeaders } from 'node:http';
import { text } from 'node:stream/consumers';
import { type AuditLine, type ConfigInput, type Context, definePlugin, z } from 'flowforge-mcp';
import type { TestHostOptions } from 'flowforge-mcp/testing';
import { expect, onTestFinished, vi } from 'vitest';
import { listen } from '../../../support/auth/sockets.js';
import { type Message, modern, startReloadable } from '../../../support/clients.js';
import { testHost, tool } from '../../../support/test-host.js';

export const DELETES = { name: 'deletes', tools: ['drop*'], action: 'approve', by: 'lead' };
export const POST = { method: 'POST' };

export const idOf = (result: Message): string => result._meta?.['flowforge-mcp/approval']?.id;

/** Tools that note each time that they get to act. */
export function repos(more: Message = {}) {
  const runs: Message[] = [];
  const act = (args: Message) => `dropped ${runs.push(args)}`;
  const input = z.looseObject({ repo: z.string().optional(), password: z.string().optional() });
  const afterAsking = async (args: Message, ctx: Context) => {
    await ctx.confirm('One?', { key: 'one' });
    await ctx.confirm('Two?', { key: 'two' });
    return act(args);
  };
  const tools = [
    tool('drop', { input, run: act, ...more }),
    tool('drop_asking', { input, run: afterAsking, task: 'optional' }),
    tool('drop_job', { input, run: act, task: 'optional' }),
    tool('drop_deferred', {
      input,
      task: 'optional',
      deferTask: true,
      run: (args: Message, ctx: Context) => ctx.startTask().then(() => act(args)),
    }),
    tool('look'),
  ];
  return { runs, entry: { use: definePlugin({ name: 'repos', tools }), preset: 'essential' as const } };
}

/** A test host whose own caller is `dev`. */
export async function approvalHost(options: TestHostOptions = {}, more: Message = {}, entry: Message = {}) {
  const lines: AuditLine[] = [];
  const served = repos(more);
  const host = await testHost({
    policies: [DELETES],
    audit: { to: (line) => void lines.push(line) },
    caller: { sub: 'dev', scopes: ['code'] },
    ...options,
    plugins: [{ ...served.entry, ...entry }, ...(options.plugins ?? [])],
  });
  const lead = await host.as({ sub: 'lead', scopes: ['lead'] });
  return {
    host,
    lead,
    lines,
    runs: served.runs,
    ask: async (args: Message = {}, name = 'drop') => idOf(await host.call(name, args)),
    pending: async (who = lead) => (await (await who.fetch('/approvals')).json()) as Message[],
    approve: async (id: string, who = lead) => (await who.fetch(`/approvals/${id}/approve`, POST)).status,
    reject: async (id: string, reason?: string) =>
      (await lead.fetch(`/approvals/${id}/reject`, { ...POST, body: JSON.stringify({ reason }) })).status,
  };
}

export const KEYS = [
  { name: 'dev', secret: 'dev-key-0123456789abcdef0123456789', scopes: ['code'] },
  { name: 'lead', secret: 'lead-key-0123456789abcdef012345678', scopes: ['lead'] },
] as const;
export const [DEV, LEAD] = KEYS.map(({ secret }) => ({ 'x-api-key': secret })) as [Message, Message];
export const AUTH = { type: 'api-key', header: 'x-api-key', keys: [...KEYS] } as ConfigInput['auth'];

/** A client for each of the two keys. */
export function clientsOf(url: string) {
  const raw = modern(url, { elicitation: { form: {} } });
  const route = (path: string, method = 'GET') => fetch(new URL(path, url), { method, headers: LEAD });
  return {
    call: async (name: string, args: Message = {}, more: Message = {}): Promise<Message> =>
      (await raw.ask('tools/call', { name, arguments: args, ...more }, DEV)).result,
    pending: async () => (await (await route('/approvals')).json()) as Message[],
    decide: async (id: string, verb = 'approve') => (await route(`/approvals/${id}/${verb}`, 'POST')).status,
  };
}

/** A host on a socket, with real authentication. */
export async function httpHost(config: ConfigInput = {}) {
  const lines: AuditLine[] = [];
  const { runs, entry } = repos();
  const host = await startReloadable({
    store: ':memory:',
    auth: AUTH,
    policies: [DELETES],
    rules: { 'similar-tools': 'off' },
    audit: { to: (line) => void lines.push(line) },
    plugins: [entry],
    ...config,
  });
  return { ...host, ...clientsOf(host.url), runs, lines };
}

/** Takes webhooks, and answers with these statuses and then 200. `0` never answers. */
export async function receiver(...statuses: number[]) {
  const got: { headers: IncomingHttpHeaders; body: string }[] = [];
  const server = createServer(async (request, response) => {
    got.push({ headers: request.headers, body: await text(request) });
    const status = statuses.shift() ?? 200;
    if (status > 0) response.writeHead(status).end();
  });
  const { port, close } = await listen(server);
  onTestFinished(close);
  const until = (count: number) =>
    vi.waitFor(() => expect(got).toHaveLength(count), { timeout: 45_000, interval: 10 });
  return { url: `http://127.0.0.1:${port}/hooks/team-room`, got, until, close };
}

/** Moves the date on, and leaves timers alone. */
export function skip(ms: number) {
  const now = Date.now() + ms;
  vi.useFakeTimers({ toFake: ['Date'] }).setSystemTime(now);
  onTestFinished(() => void vi.useRealTimers());
}
