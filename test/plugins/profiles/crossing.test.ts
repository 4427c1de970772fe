// What was begun at one endpoint does not cross to another, and a reload applies to what is under way.
import { type AuditLine, type Context, definePlugin, inject, Notifier, Service } from 'flowforge-mcp';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { type Message, messagesOf, modern, post, rpc, session, textOf } from '../../support/clients.js';
import { composite, guard } from '../../support/hooks.js';
import { gate, tool } from '../../support/test-host.js';
import { AUTH, as, askTask, call, crmWith, hrWith, PROFILES, start, TASKS } from './support.js';

const NARROWER = { support: { tools: { include: ['crm_find'] } } };
const LOSSES = [
  ['narrows it', NARROWER],
  ['removes it', { other: {} }],
  ['raises its scopes', { support: { ...PROFILES.support, scopes: ['lead'] } }],
] as const;

/** The methods of a 2026 subscription's notices, each with any URI, as they arrive. */
async function listen(url: string, notifications: Message, headers = {}) {
  const gone = new AbortController();
  onTestFinished(() => gone.abort());
  const response = await modern(url).send('subscriptions/listen', { notifications }, headers, gone.signal);
  const heard: string[] = [];
  const ended = (async () => {
    for await (const { method, params } of messagesOf(response))
      if (method && !method.includes('acknowledged')) heard.push(params?.uri ?? method.split('/')[1]);
  })().catch(() => {});
  return { heard, ended };
}

test('a session belongs to the endpoint that opened it', async () => {
  const { url, support } = await start();
  const [wide, narrow] = [await session(url), await session(support)];
  const statusAt = async (at: string, { headers }: typeof wide) =>
    (await post(at, rpc('ping'), headers)).status;

  expect([await statusAt(url, wide), await statusAt(support, narrow)]).toEqual([200, 200]);
  expect([await statusAt(support, wide), await statusAt(url, narrow)]).toEqual([404, 404]);
});

describe('a confirmation', () => {
  const asking = crmWith(
    tool('crm_refund', { run: async (_, ctx) => `sure: ${await ctx.confirm('Sure?')}` }),
  );

  test('cannot be answered at another endpoint', async () => {
    const { url, support } = await start({}, asking);
    const ask = (at: string, more = {}) =>
      modern(at, { elicitation: { form: {} } }).ask('tools/call', { name: 'crm_refund', ...more });
    const { requestState, inputRequests } = (await ask(url)).result;
    const [key = ''] = Object.keys(inputRequests);
    const answer = {
      requestState,
      inputResponses: { [key]: { action: 'accept', content: { confirm: true } } },
    };

    expect((await ask(support, answer)).error.message).toContain('belongs to another call');
    expect(textOf((await ask(url, answer)).result)).toBe('sure: true');
  });

  test('by token does not count at another endpoint', async () => {
    const { url, support } = await start({ tools: { confirmByToken: true } }, asking);
    const confirmation_token = /confirmation_token: (\S+)/.exec(
      textOf((await call(url, 'crm_refund')).result),
    )?.[1];
    const answerAt = async (at: string) =>
      textOf((await call(at, 'crm_refund', {}, { confirmation_token })).result);

    expect(await answerAt(support)).toContain('has not gone ahead');
    expect(await answerAt(url)).toBe('sure: true');
  });
});

test('a task runs in its profile, and is known only there and at the main endpoint', async () => {
  const job = composite('crm_job', async (ctx, catalog) => textOf(await catalog.call('hr_pay', {}, ctx)), {
    task: 'optional',
  });
  const lines: AuditLine[] = [];
  const { url, support } = await start({
    profiles: { ...PROFILES, all: {} },
    plugins: [guard('audit', (line) => lines.push(line)), definePlugin({ name: 'jobs', tools: [job] })],
  });
  const begin = async (at: string) => (await modern(at, TASKS).ask('tools/call', { name: 'crm_job' })).result;
  const resultOf = (at: string, task: Message) =>
    vi.waitFor(async () => textOf((await askTask(at, 'tasks/get', task)).result.result), { interval: 5 });
  const [wide, narrow] = [await begin(url), await begin(support)];

  expect(await resultOf(url, wide)).toBe('hr_pay');
  expect(await resultOf(support, narrow)).toContain('Unknown tool');
  expect(await resultOf(url, narrow)).toContain('Unknown tool');
  expect(lines.filter(({ task }) => task === narrow.taskId)).toMatchObject([
    { outcome: 'task_started', profile: 'support' },
    { outcome: 'ok', profile: 'support' },
  ]);
  for (const method of ['tasks/get', 'tasks/update', 'tasks/cancel']) {
    expect((await askTask(support, method, wide)).error.message).toContain('no such task');
    expect((await askTask(`${url}/all`, method, narrow)).error.message).toContain('no such task');
  }
});

test('ctx.mayReceive refuses what is outside the profile or no longer served, also without auth', async () => {
  const kept: Context['origins'][] = [];
  const read = tool('crm_read', { run: (_, ctx) => String(ctx.mayReceive(kept[0] ?? [])) });
  const keep = (name: string) => tool(name, { run: (_, ctx) => kept.unshift(ctx.origins) });
  const { url, support, hr } = await start({}, crmWith(read, keep('crm_keep')));
  const mayReceiveAt = async (at: string) => textOf((await call(at, 'crm_read')).result);

  await call(url, 'crm_keep');
  expect(await mayReceiveAt(support)).toBe('true');
  hr.publish(hrWith(keep('hr_keep')));
  await call(url, 'hr_keep');
  expect([await mayReceiveAt(url), await mayReceiveAt(support)]).toEqual(['true', 'false']);
  hr.publish(hrWith());
  expect([await mayReceiveAt(url), await mayReceiveAt(support)]).toEqual(['true', 'false']);
});

test('a profile that leaves nothing out gives the results of a tool that is away, as the main endpoint does', async () => {
  const long = tool('crm_long', { task: 'optional', run: () => 'word '.repeat(6000) });
  const { url, crm } = await start({ profiles: { all: { search: true } } }, crmWith(long));
  const all = `${url}/all`;
  const [id] = /r[\da-f]{24}/.exec(JSON.stringify(await call(all, 'crm_long'))) ?? [];
  const task = (await modern(all, TASKS).ask('tools/call', { name: 'crm_long' })).result;
  const status = async () => (await askTask(all, 'tasks/get', task)).result?.status;
  await vi.waitUntil(async () => (await status()) === 'completed', { interval: 5 });

  crm.publish({});

  expect(await status()).toBe('completed');
  expect(textOf((await call(all, 'read_result', {}, { id })).result)).toMatch(/^word word/);
});

test('a tool that unpublishes itself still gives its result', async () => {
  const once = tool('crm_once', {
    run() {
      host.crm.publish(crmWith());
      return 'done';
    },
  });
  const host = await start({}, crmWith(once));

  expect(textOf((await call(host.support, 'crm_once')).result)).toBe('done');
});

test('a client hears only of changes in its profile', async () => {
  let notifier!: Notifier;
  @Service()
  class Source {
    constructor(@inject(Notifier) given: Notifier) {
      notifier = given;
    }
  }
  const { support, crm, hr } = await start({
    plugins: [definePlugin({ name: 'news', sources: [Source] })],
  });
  const resourceSubscriptions = ['hr://file', 'crm://file'];
  const { heard } = await listen(support, {
    toolsListChanged: true,
    promptsListChanged: true,
    resourceSubscriptions,
  });

  hr.publish(hrWith(tool('hr_hire')));
  for (const uri of resourceSubscriptions) notifier.resourceUpdated(uri);
  await vi.waitUntil(() => heard.length > 0, { interval: 5 });
  // Its prompts leave the profile with the last of its tools.
  crm.publish({ ...crmWith(), tools: [tool('crm_delete')] });
  await vi.waitFor(() => expect(heard).toEqual(['crm://file', 'tools', 'prompts']), { interval: 5 });
});

describe.each(LOSSES)('a reload that %s', (_, profiles) => {
  test('withholds running calls and tasks, fails queued tasks, and tells clients', async () => {
    const { open, opened } = gate();
    let runs = 0;
    const slow = tool('crm_slow', {
      task: 'optional',
      run() {
        runs++;
        return opened.then(() => 'SECRET');
      },
    });
    const { url, support, reload } = await start({ auth: AUTH, tasks: { concurrency: 1 } }, crmWith(slow));
    const begin = async () =>
      (await modern(support, TASKS).ask('tools/call', { name: 'crm_slow' }, as('agent'))).result;
    const { heard } = await listen(support, { toolsListChanged: true }, as('agent'));
    const running = call(support, 'crm_slow', as('agent'));
    const [task, queued] = [await begin(), await begin()];
    await vi.waitUntil(() => runs === 2, { interval: 5 });

    await reload({ profiles });
    open();

    expect(textOf((await running).result)).toContain('its result is withheld');
    const statusOf = async (one: Message) =>
      (await askTask(url, 'tasks/get', one, as('agent'))).result.status;
    await vi.waitFor(async () => expect(await statusOf(queued)).toBe('failed'), { interval: 5 });
    expect(await statusOf(task)).toBe('completed');
    expect(await askTask(support, 'tasks/get', task, as('agent'))).not.toHaveProperty('result');
    expect([runs, heard]).toEqual([2, ['tools']]);
  });
});

test('the streams of a profile that is removed are ended', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const { support, reload } = await start();
  const { ended } = await listen(support, { toolsListChanged: true });
  const { headers } = await session(support);
  const stream = await fetch(support, { headers: { ...headers, accept: 'text/event-stream' } });

  await reload({ profiles: { other: {} } });
  await vi.advanceTimersByTimeAsync(1000);

  await ended;
  expect(await stream.text()).toContain('tools/list_changed');
});
