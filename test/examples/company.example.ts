import { renameSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from '@modelcontextprotocol/client';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import type { Server } from '../cluster/servers.js';
import { freePort } from '../support/auth/sockets.js';
import { callText, connect, openLine, statusOf } from '../support/auth/wire.js';
import { approvalIn, Company, FINANCE, reload, SCRAPER, SUPPORT } from './company.js';

const CONFIG = 'flowforge.config.yaml';
const POOL_SIZE = 2;
const SUPPORT_TOOLS = [
  'shop_list_customers',
  'shop_delete_customer',
  'handbook_read_policy',
  'shipping_get_parcel',
  'helpdesk_list_tickets',
];
const FINANCE_TOOLS = [
  'shop_list_customers',
  'reports_get_revenue',
  'handbook_read_policy',
  'helpdesk_list_tickets',
];

// One host lives through the whole file, so its tests run in order.
let company: Company;
let host: Server;
let port: number;
let url: string;
beforeAll(async () => {
  company = await Company.create();
  port = await freePort();
  url = `http://127.0.0.1:${port}/mcp`;
  host = await company.host(CONFIG, port, { POOL_SIZE: `${POOL_SIZE}` }).start();
});
afterAll(async () => {
  await host?.stop();
  await company?.remove();
});

const command = (...args: string[]) => company.command(args);
const toolsOf = async (client: Client) => (await client.listTools()).tools.map(({ name }) => name);
const callJson = async (...call: Parameters<typeof callText>) => JSON.parse(await callText(...call));
const get = (path: string, headers = {}) => fetch(new URL(path, url), { headers });
const lastLine = () => company.trail(port).at(-1);

async function pluginsUp(): Promise<string[]> {
  const metrics = await (await get('/metrics', SCRAPER)).text();
  return [...metrics.matchAll(/^flowforge_mcp_plugin_up\{plugin="(\w+)".*\} 1$/gm)].map(
    ([, name = '']) => name,
  );
}

/** For the rest of the test. */
function change(...edit: Parameters<Company['edit']>): void {
  const undo = company.edit(...edit);
  onTestFinished(async () => {
    undo();
    expect(await reload(host)).toBe('reloaded');
  });
}

describe('without its database', () => {
  it('passes check --strict, and matches its lock', async () => {
    expect(await command('check', '--strict')).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/No problems in 6 tools/),
    });
    expect(await command('lock', '--check')).toMatchObject({ status: 0 });
  });

  it('serves the rest, and tells clients when the shop and the reports join', async () => {
    const client = await connect('2025', url, FINANCE);
    await expect.poll(() => toolsOf(client)).toEqual(['handbook_read_policy', 'helpdesk_list_tickets']);
    await expect.poll(pluginsUp).toEqual(['handbook', 'shipping', 'helpdesk', 'code', 'search', 'results']);
    expect(await statusOf(get('/ready'))).toBe(200);
    expect(host.output).toContain('ECONNREFUSED');

    const changed = vi.fn();
    client.setNotificationHandler('notifications/tools/list_changed', changed);
    await company.database.start();
    await expect.poll(() => changed).toHaveBeenCalled();
    await expect.poll(() => toolsOf(client)).toEqual(FINANCE_TOOLS);
  }, 90_000);
});

describe.each(['2026', '2025'] as const)('a %s client', (era) => {
  it("sees only its team's tools and instructions", async () => {
    const [support, finance] = [await connect(era, url, SUPPORT), await connect(era, url, FINANCE)];
    expect([await toolsOf(support), await toolsOf(finance)]).toEqual([SUPPORT_TOOLS, FINANCE_TOOLS]);
    expect(finance.getInstructions()).toContain('Revenue');
    expect(support.getInstructions()).toBeUndefined();
  });

  it.each([
    ['support-bot', 'reports_get_revenue', SUPPORT, { month: '2030-01' }],
    ['finance-bot', 'shop_delete_customer', FINANCE, { id: 1 }],
    ['finance-bot', 'shipping_get_parcel', FINANCE, { order: 1 }],
    ['prometheus', 'handbook_read_policy', SCRAPER, { topic: 'returns' }],
  ])('of %s is refused %s', async (caller, tool, key, args) => {
    const line = await openLine(era, url, key);
    expect(await statusOf(line.ask('tools/call', { name: tool, arguments: args }))).toBe(403);
    expect(lastLine()).toMatchObject({ caller, tool, outcome: 'forbidden', address: '127.0.0.1' });
  });

  it('reaches the mounted server, and the API with a token that it never sees', async () => {
    const client = await connect(era, url, SUPPORT);
    expect(await callText(client, 'handbook_read_policy', { topic: 'returns' })).toContain('30 days');
    expect(await callJson(client, 'shipping_get_parcel', { order: 2 })).toMatchObject({ depot: 'Utrecht' });
    expect(lastLine()).toMatchObject({ plugin: 'shipping', arguments: { order: 2 }, outcome: 'ok' });
  });
});

describe('the database', () => {
  it('is paged without a gap, though a customer is deleted on the way, once the user and the operator agree', async () => {
    const client = await connect('2026', url, SUPPORT);
    const answers = [false, true, true];
    client.setRequestHandler('elicitation/create', () => ({
      action: 'accept',
      content: { confirm: answers.shift() as boolean },
    }));
    const first = await callJson(client, 'shop_list_customers');

    await client.callTool({ name: 'shop_delete_customer', arguments: { id: 3 } });
    expect(lastLine()).toMatchObject({ outcome: 'denied' });
    const id = approvalIn(await client.callTool({ name: 'shop_delete_customer', arguments: { id: 3 } }));
    expect(await command('approvals', 'approve', id)).toMatchObject({ status: 0 });
    expect(await callText(client, 'shop_delete_customer', { id: 3 })).toBe('Deleted Customer 3.');
    expect(lastLine()).toMatchObject({ caller: 'support-bot', arguments: { id: 3 }, outcome: 'ok' });

    const last = await callJson(client, 'shop_list_customers', { after: first.next, limit: 25 });
    const ids = [...first.customers, ...last.customers].map(({ id }) => id);
    expect([ids, last.next]).toEqual([Array.from({ length: 45 }, (_, index) => index + 1), undefined]);
  });

  it('has one pool for both plugins, also after a reload', async () => {
    const client = await connect('2026', url, FINANCE);
    const report = () => callJson(client, 'reports_get_revenue', { month: '2030-02' });
    const burst = () =>
      Promise.all(
        Array.from({ length: 10 }, () => [report(), callText(client, 'shop_list_customers')]).flat(),
      );
    const others = 'select from pg_stat_activity where client_port > 0 and pid <> pg_backend_pid()';
    await burst();
    expect(await reload(host)).toBe('reloaded');
    await burst();
    expect((await company.database.query(others)).length).toBeOneOf([1, POOL_SIZE]);
    expect((await report()).countries).toEqual([
      { country: 'DE', euros: '1969.50' },
      { country: 'NL', euros: '1919.00' },
      { country: 'FR', euros: '1868.50' },
    ]);
  });

  it('fails /ready in an outage if it is required, and recovers without a restart', async () => {
    change(CONFIG, 'required: false', 'required: true');
    expect(await reload(host)).toBe('reloaded');
    const client = await connect('2026', url, FINANCE);
    await company.database.stop();
    try {
      await expect.poll(() => statusOf(get('/ready')), { timeout: 10_000 }).toBe(503);
      expect(await pluginsUp()).not.toContain('shop');
      expect(await statusOf(get('/health'))).toBe(200);
      const failed = JSON.stringify(await client.callTool({ name: 'shop_list_customers' }));
      expect(failed).toContain(lastLine()?.requestId);
      expect(failed).not.toContain('ECONNREFUSED');
    } finally {
      await company.database.start();
    }
    await expect.poll(() => statusOf(get('/ready'))).toBe(200);
    expect(await callText(client, 'shop_list_customers')).toContain('Customer 1');
    await expect.poll(() => host.output).toMatch(/"shop".*is down.*"shop".*is up again/s);
  });
});

describe('the operator', () => {
  it('sees with list --as what a team is offered', async () => {
    const { stdout } = await command('list', '--as', 'finance-bot');
    expect([...stdout.matchAll(/^ +tool +(\w+)/gm)].map(([, name]) => name)).toEqual(FINANCE_TOOLS);
  });

  it('shows the metrics to the scraper alone', async () => {
    const statuses = [{}, SUPPORT, SCRAPER].map((key) => statusOf(get('/metrics', key)));
    expect(await Promise.all(statuses)).toEqual([401, 403, 200]);
  });

  it('revokes a key with a reload, which ends its stream', async () => {
    const line = await openLine('2026', url, FINANCE);
    const stream = await line.ask('subscriptions/listen', { notifications: { toolsListChanged: true } });
    expect(stream.headers.get('content-type')).toBe('text/event-stream');
    change(CONFIG, /.*finance-bot.*\n/, '');
    expect(await reload(host)).toBe('reloaded');
    await stream.text();
    expect(await statusOf(line.ask('tools/list'))).toBe(401);
  });

  it('rotates the audit file, even while the config is bad', async () => {
    const client = await connect('2026', url, SUPPORT);
    renameSync(join(company.folder, `${port}.jsonl`), join(company.folder, 'rotated.jsonl'));
    change(CONFIG, 'unscoped:', 'unscopd:');
    expect(await reload(host)).toMatch(/^not reloaded.*unscopd/);
    await callText(client, 'shop_list_customers');
    expect(company.trail(port)).toMatchObject([{ tool: 'shop_list_customers' }]);
    const written = JSON.stringify(company.trail('rotated')) + host.output;
    expect(
      Object.values(company.env).filter((value) => /^the-/.test(value) && written.includes(value)),
    ).toEqual([]);
  });

  it("has a mounted server's changed tool withheld until it is locked again", async () => {
    const client = await connect('2026', url, FINANCE);
    company.edit('handbook/server.js', 'on one topic', 'on one subject');
    // A changed entry restarts its server.
    company.edit(CONFIG, 'command: node', 'command: node\n    timeoutMs: 30000');
    expect(await reload(host)).toBe('reloaded');
    await expect.poll(() => host.output).toMatch(/handbook_read_policy.*lock/);
    expect(await toolsOf(client)).not.toContain('handbook_read_policy');
    await expect(callText(client, 'handbook_read_policy', { topic: 'returns' })).rejects.toThrow();

    expect(await command('lock', 'handbook')).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/subject/),
    });
    expect(await reload(host)).toBe('reloaded');
    expect(await toolsOf(client)).toEqual(FINANCE_TOOLS);
  });

  it('stops it cleanly', async () => {
    expect(await host.stop()).toBe(0);
  });
});
