import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { approvalIn, Company, FINANCE, reload, SUPPORT } from '../examples/company.js';
import { fetchTrusting } from '../support/auth/https.js';
import { callText, connect, type Era, openLine, statusOf } from '../support/auth/wire.js';
import { type Deployment, deploy, tracked } from './deployment.js';

let company: Company;
let site: Deployment;
let replicaEnv: Record<string, string>;
beforeAll(async () => {
  company = await Company.create();
  await company.database.start();
  site = await deploy(({ port, url, redisUrl }) => {
    replicaEnv = {
      STORE_URL: company.database.url,
      STORE_KEY: 'a key for the store that the two replicas share',
      PUBLIC_URL: url,
      PROXY_ADDRESS: '127.0.0.1',
      REDIS_URL: redisUrl,
      CLUSTER_SECRET: 'a secret that the two replicas share',
      CALLS_PER_MINUTE: '1000000',
    };
    return company.host('replica.yaml', port, replicaEnv);
  });
});
afterAll(async () => {
  await site?.stop();
  await company?.remove();
});

const trails = () => site.ports.flatMap((port) => company.trail(port));

describe('examples/company, as two replicas behind nginx', () => {
  it('counts a yes once, whichever replica is sent it again', async () => {
    const { send, servedBy } = tracked(site);
    let last: Parameters<typeof fetch> = [site.url];
    const client = await connect('2026', site.url, SUPPORT, (...request) => {
      if (String(request[1]?.body).includes('inputResponses')) last = request;
      return send(...request);
    });
    client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { confirm: true } }));
    const id = approvalIn(await client.callTool({ name: 'shop_delete_customer', arguments: { id: 7 } }));
    const approve = ['approvals', 'approve', id, '--config', 'replica.yaml'];
    expect(await company.command(approve, replicaEnv)).toMatchObject({ status: 0 });
    expect(await callText(client, 'shop_delete_customer', { id: 7 })).toBe('Deleted Customer 7.');

    await company.database.query("insert into customers overriding system value values (7, 'Another', 'DE')");
    for (const _ of site.replicas) expect(await (await send(...last)).text()).toContain('input_required');
    expect(new Set(servedBy.slice(-2)).size).toBe(2);
    expect(await company.database.query('select name from customers where id = 7')).toEqual([
      { name: 'Another' },
    ]);
  });

  it("audits the client's address: not the proxy's, nor one that the client claims", async () => {
    const headers = { ...FINANCE, 'X-Forwarded-For': '203.0.113.7' };
    const line = await openLine('2026', site.url, headers, fetchTrusting(site.ca, '127.0.0.2'));
    const before = trails().length;
    const call = (name: string) => statusOf(line.ask('tools/call', { name, arguments: {} }));
    expect([await call('shop_list_customers'), await call('shipping_get_parcel')]).toEqual([200, 403]);
    expect(trails()).toHaveLength(before + 2);
    const addresses = trails().flatMap(({ caller, address }) => (caller === 'finance-bot' ? address : []));
    expect(addresses).toEqual(['127.0.0.2', '127.0.0.2']);
  });

  it('fails no call, and loses no audit line, while both reload under load', async () => {
    const { send, servedBy } = tracked(site);
    const before = trails().length;
    const failures: string[] = [];
    let calls = 0;
    let loading = true;

    async function load(era: Era, key: typeof SUPPORT, name: string, args: object, expected: string) {
      const line = await openLine(era, site.url, key, send);
      for (; loading; calls++) {
        const answer = await line
          .ask('tools/call', { name, arguments: args })
          .then((response) => response.text())
          .catch(String);
        if (!answer.includes(expected)) failures.push(`${name}: ${answer}`);
      }
    }
    async function bothServe(): Promise<void> {
      servedBy.length = 0;
      await vi.waitUntil(() => servedBy.length > 50 && new Set(servedBy).size > 1, 20_000);
    }
    async function reloadBoth(): Promise<void> {
      await bothServe();
      expect(await Promise.all(site.replicas.map(reload))).toEqual(['reloaded', 'reloaded']);
    }

    const loads = (['2026', '2025'] as const).flatMap((era) => [
      load(era, SUPPORT, 'shop_list_customers', { limit: 1 }, 'Customer 1'),
      load(era, FINANCE, 'reports_get_revenue', { month: '2030-02' }, '1969.50'),
      load(era, FINANCE, 'handbook_read_policy', { topic: 'returns' }, '30 days'),
      load(era, SUPPORT, 'shipping_get_parcel', { order: 2 }, 'Utrecht'),
    ]);
    try {
      company.edit('flowforge.config.yaml', 'scopes: [finance-team]', 'scopes: [finance-team, shipping]');
      await reloadBoth();
      // A changed entry has its server started anew.
      company.edit('flowforge.config.yaml', 'command: node', 'command: node\n    timeoutMs: 30000');
      await reloadBoth();
      await bothServe();
    } finally {
      loading = false;
      await Promise.all(loads);
    }
    expect(failures).toEqual([]);
    expect(trails()).toHaveLength(before + calls);

    const finance = await connect('2026', site.url, FINANCE, send);
    for (const _ of site.replicas) await callText(finance, 'shipping_get_parcel', { order: 1 });
  });
});
