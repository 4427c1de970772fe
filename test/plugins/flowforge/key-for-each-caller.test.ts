import { describe, expect, test } from 'vitest';
import { user } from '../../credentials/support.js';
import { goodCalls } from './calls.js';
import { start } from './harness.js';

const FUNCTION_IDS = {
  ref: { type: 'ref/resource', uri: 'flowforge://functions/{function_id}' },
  argument: { name: 'function_id', value: '' },
} as const;

/** The host has a key and a user token of its own, for the workspace with the sample data. */
async function startShared() {
  const started = await start({ apiKeyHeader: 'X-Workspace-Key' });
  const withKey = (key: string) => started.host.as({ headers: { 'x-workspace-key': key } });
  const { standIn } = started;
  return {
    ...started,
    withKey,
    shop: await withKey(standIn.apiKey),
    other: await withKey(standIn.addWorkspace()),
  };
}

test('callers at the same time each get their own workspace, in calls, reads and completions', async () => {
  const { standIn, shop, other } = await startShared();
  // A retry comes after the other caller's requests, and must keep its own key.
  standIn.fail('*', { status: 503 }, 2);
  const view = ({ call, client }: typeof shop) =>
    Promise.all([
      call('flowforge_list_runs').then(({ text }) => JSON.parse(text).length),
      client
        .readResource({ uri: 'flowforge://tasks/board' })
        .then(({ contents }) => JSON.parse((contents[0] as { text: string }).text).total),
      client.complete(FUNCTION_IDS).then(({ completion }) => completion.values.length),
    ]);
  const own = [3, 1, 2];
  const empty = [0, 0, 0];
  expect(await Promise.all([shop, other, other, shop].map(view))).toEqual([own, empty, empty, own]);
});

test.each([undefined, ' '])(
  "with the header %j nothing is sent, and the host's key is not used",
  async (key) => {
    const { standIn, sample, host, withKey } = await startShared();
    const { call, client } = key === undefined ? host : await withKey(key);
    for (const [tool, [args]] of Object.entries(goodCalls(sample))) {
      expect((await call(`flowforge_${tool}`, args)).isError, tool).toBe(true);
    }
    await expect(client.readResource({ uri: 'flowforge://tasks/board' })).rejects.toThrow('X-Workspace-Key');
    await expect(client.getPrompt({ name: 'flowforge_review_pending_approvals' })).rejects.toThrow(
      'X-Workspace-Key',
    );
    await client.complete(FUNCTION_IDS).catch(() => undefined);
    expect(standIn.requests).toEqual([]);
  },
);

test('a refused key names the header, and nothing else is tried', async () => {
  const { standIn, withKey } = await startShared();
  const { call } = await withKey('ff_live_wrong');
  expect((await call('flowforge_list_runs')).text).toContain('check the X-Workspace-Key header');
  expect(standIn.requests).toHaveLength(1);
});

test("the host's user token is not lent to callers", async () => {
  const { standIn, shop } = await startShared();
  expect((await shop.call('flowforge_list_notifications')).text).toContain('is not used on a host where');
  expect(standIn.requests).toEqual([]);
});

test("another workspace's steps stay hidden, though FlowForge checks no key for them", async () => {
  const { sample, shop, other } = await startShared();
  const args = { run_id: sample.failedRun };
  expect(JSON.parse((await shop.call('flowforge_get_run_steps', args)).text)).toHaveLength(2);
  expect((await other.call('flowforge_get_run_steps', args)).text).toContain('Run not found');
});

describe('with a key that each caller has entered', () => {
  test('each gets their own workspace, and one without a key reaches none', async () => {
    const { standIn, sample, host } = await start({ apiKey: user('KEY') });
    const withKey = (KEY: string) => host.as({ sub: KEY, secrets: { KEY } });
    const [shop, other] = [await withKey(standIn.apiKey), await withKey(standIn.addWorkspace())];
    for (const { call, client } of [await host.as({ secrets: {} }), await withKey(' ')]) {
      expect((await call('flowforge_list_runs')).isError).toBe(true);
      await expect(client.readResource({ uri: 'flowforge://tasks/board' })).rejects.toThrow();
    }
    expect((await shop.call('flowforge_list_notifications')).text).toContain('is not used on a host where');
    expect(standIn.requests).toEqual([]);
    const functions = async ({ client }: typeof shop) =>
      (await client.complete(FUNCTION_IDS)).completion.values.length;
    expect(await Promise.all([shop, other, shop].map(functions))).toEqual([2, 0, 2]);
    const steps = goodCalls(sample).get_run_steps?.[0];
    expect((await shop.call('flowforge_get_run_steps', steps)).isError).toBeFalsy();
    expect((await other.call('flowforge_get_run_steps', steps)).isError).toBe(true);
  });

  test('a call needs only the one that it sends', async () => {
    const { standIn, host } = await start({ apiKey: user('KEY'), userToken: user('TOKEN') });
    const works = async (secrets: Record<string, string>) => {
      const { call } = await host.as({ secrets });
      return Promise.all(
        ['runs', 'notifications'].map(async (what) => !(await call(`flowforge_list_${what}`)).isError),
      );
    };
    expect(await works({ KEY: standIn.apiKey })).toEqual([true, false]);
    expect(await works({ TOKEN: standIn.userToken })).toEqual([false, true]);
  });
});
