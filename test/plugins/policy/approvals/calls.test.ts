import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createHost, ToolError, z } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { type Message, textOf } from '../../../support/clients.js';
import { composite, guard } from '../../../support/hooks.js';
import { project } from '../../../support/process.js';
import { BOTH_ERAS } from '../../../support/test-host.js';
import { approvalHost, DELETES, httpHost, idOf, repos, skip } from './support.js';

const HOUR = 3_600_000;

test.each(BOTH_ERAS)(
  'a %s call runs once, after its approval, and the audit names the approver',
  async (era) => {
    const { host, ask, approve, runs, lines, pending } = await approvalHost({ era });
    const refused = await host.call('drop', { repo: 'site', force: true });
    const id = idOf(refused);
    expect(refused).toMatchObject({ isError: true, _meta: { 'flowforge-mcp/approval': { id } } });
    expect(refused.text).toMatch(RegExp(`${id}.*scope lead.*same call again`));
    expect(await ask({ force: true, repo: 'site' })).toBe(id);
    expect(await pending()).toMatchObject([{ id, caller: 'dev', tool: 'drop', policies: ['deletes'] }]);

    expect(await approve(id)).toBe(200);
    expect(runs).toEqual([]);
    const again = await Promise.all([1, 2, 3].map(() => ask({ repo: 'site', force: true })));
    expect(runs).toHaveLength(1);
    expect(new Set(again).size).toBe(2);
    expect(again).not.toContain(id);
    expect(lines.filter(({ approver }) => approver)).toMatchObject([
      { caller: 'lead', approval: id, decision: 'approved', requestedBy: 'dev' },
      { caller: 'dev', tool: 'drop', outcome: 'ok', approval: id, approver: 'lead' },
    ]);
  },
);

test('an approval fits no other caller, tool or arguments', async () => {
  const input = z.object({ at: z.coerce.date(), size: z.string().transform(BigInt), password: z.string() });
  const { host, ask, approve, runs } = await approvalHost({}, { input });
  const args = { at: '2030-01-01T00:00:00.000Z', size: '9007199254740993', password: 'a' };
  await approve(await ask(args));
  const other = await host.as({ sub: 'other', scopes: ['code'] });
  const ids = [
    idOf(await other.call('drop', args)),
    await ask(args, 'drop_job'),
    await ask({ ...args, at: '2030-01-01T00:00:00.001Z' }),
    await ask({ ...args, size: '9007199254740992' }),
    await ask({ ...args, password: 'b' }),
  ];
  expect(new Set(ids.filter(Boolean)).size).toBe(5);
  expect(runs).toEqual([]);
  expect((await host.call('drop', args)).text).toBe('dropped 1');
});

test('an approval outlasts a reload, unless that changes the listing or who must approve', async () => {
  const { call, decide, reload } = await httpHost();
  const { entry } = repos();
  await decide(idOf(await call('drop')));
  await reload({ policies: [{ ...DELETES, by: 'security' }] });
  expect(textOf(await call('drop'))).toContain('scope security');
  const overrides = { drop: { description: 'Drops another thing altogether. Use it when that is wanted.' } };
  await reload({ plugins: [{ ...entry, overrides }] });
  expect(idOf(await call('drop'))).toBeDefined();
  await reload({ policies: [{ ...DELETES, name: 'renamed' }] });
  expect(textOf(await call('drop'))).toBe('dropped 1');
});

test('a call that another guard refuses makes no request, and uses no approval', async () => {
  let isFrozen = true;
  const freeze = guard(
    'beforeCall',
    () => (isFrozen && Promise.reject(new ToolError('Frozen.'))) || undefined,
  );
  const { host, ask, approve, pending } = await approvalHost({ plugins: [freeze] });
  await ask();
  expect(await pending()).toEqual([]);
  isFrozen = false;
  await approve(await ask());
  isFrozen = true;
  expect((await host.call('drop')).text).toBe('Frozen.');
  isFrozen = false;
  expect((await host.call('drop')).text).toBe('dropped 1');
});

test.each(BOTH_ERAS)("a %s call keeps its approval through consent and the tool's questions", async (era) => {
  const { host, approve, runs } = await approvalHost({ era, tools: { confirmDestructive: true } });
  await approve(idOf(await host.call('drop_asking', {}, { answers: [true] })));
  expect((await host.call('drop_asking', {}, { answers: [true, true, true] })).text).toBe('dropped 1');
  expect(idOf(await host.call('drop_asking', {}, { answers: [true] }))).toBeDefined();
  expect(runs).toHaveLength(1);
});

test('neither a second call nor a replayed round shares the approval of a call that is asking', async () => {
  const { call, decide, runs } = await httpHost();
  // Unlike a yes, a no may be presented more than once.
  const answer = ({ requestState }: Message, key: string) =>
    call('drop_asking', {}, { requestState, inputResponses: { [key]: { action: 'decline' } } });
  await decide(idOf(await call('drop_asking')));
  const first = await call('drop_asking');
  expect(idOf(await call('drop_asking'))).toBeDefined();
  const second = await answer(first, 'one');
  expect(idOf(await answer(first, 'one'))).toBeDefined();
  const ends = await Promise.all([answer(second, 'two'), answer(second, 'two')]);
  expect(ends.filter(idOf)).toHaveLength(1);
  expect(idOf(await answer(second, 'two'))).toBeDefined();
  expect(runs).toHaveLength(1);
});

test('the request reaches the model through call_tool and a script, and either can use the approval', async () => {
  const { host, approve } = await approvalHost({ search: true, code: true });
  const viaSearch = () => host.call('call_tool', { name: 'drop', arguments: { repo: 'a' } });
  const viaScript = () => host.call('run_code', { code: 'return await tools.drop({ repo: "a" })' });
  const id = idOf(await viaSearch());
  expect((await viaScript()).text).toContain(`needs approval (request ${id})`);
  await approve(id);
  expect((await viaScript()).text).toContain('dropped 1');
  await approve(idOf(await viaSearch()));
  expect((await viaSearch()).text).toBe('dropped 2');
});

test('a script that stops at its second approval is told not to repeat the first call', async () => {
  const { host, ask, approve, runs } = await approvalHost({ code: true });
  await approve(await ask({ repo: 'a' }));
  const code = 'for (const repo of ["a", "b"]) await tools.drop({ repo })';
  expect((await host.call('run_code', { code })).text).toMatch(
    /call drop again.*Do not repeat.*\n\nCalls that had already run.*\n- drop\({"repo":"a"}\)/,
  );
  await approve(await ask({ repo: 'b' }));
  await host.call('drop', { repo: 'b' });
  expect(runs).toEqual([{ repo: 'a' }, { repo: 'b' }]);
});

test("a call keeps its approval through confirmation tokens, and an old token doesn't spend it", async () => {
  const tools = { confirmDestructive: true, confirmByToken: true };
  const { host, approve, runs } = await approvalHost({ tools });
  const call = (after?: Message) =>
    host.call('drop_asking', { confirmation_token: /confirmation_token: (\S+)/.exec(after?.text)?.[1] });
  const consent = await call();
  await approve(idOf(await call(consent)));
  const again = await call(consent);
  expect(again.text).toContain("needs the user's consent");
  expect((await call(await call(await call(again)))).text).toBe('dropped 1');
  expect(runs).toHaveLength(1);
});

test('a request and an approval expire', async () => {
  const { ask, approve, pending, runs } = await approvalHost();
  const first = await ask();
  skip(24 * HOUR + 1);
  expect(await pending()).toEqual([]);
  expect(await approve(first)).toBe(409);
  const second = await ask();
  expect(await approve(second)).toBe(200);
  skip(HOUR + 1);
  expect([first, second, undefined]).not.toContain(await ask());
  expect(runs).toEqual([]);
  skip(48 * HOUR + 1);
  await ask();
  expect(await approve(first)).toBe(404);
});

test("a rejection's reason waits for the model, which cannot ask again at once", async () => {
  const { host, ask, reject, approve, pending } = await approvalHost();
  const id = await ask();
  expect(await reject(id, 'x'.repeat(1001))).toBe(400);
  expect(await reject(id, 'Archive it instead.')).toBe(200);
  expect(await approve(id)).toBe(409);
  for (const ms of [2 * HOUR, 60_000]) {
    skip(ms);
    expect((await host.call('drop')).text).toMatch(/rejected.*Archive it instead\./);
    expect(await pending()).toEqual([]);
  }
  skip(10 * 60_000);
  expect([id, undefined]).not.toContain(await ask());
});

test('pending requests are bounded for each caller and in all, also when they come at once', async () => {
  const approvals = { maxPendingPerCaller: 2, maxPending: 3, maxBytes: 100 };
  const { host, ask, approve, pending } = await approvalHost({ approvals });
  expect((await host.call('drop', { repo: 'x'.repeat(100) })).text).toContain('approvals.maxBytes');
  await Promise.all(['a', 'b', 'c', 'd'].map((repo) => ask({ repo })));
  const [oldest, ...others] = await pending();
  expect(others).toHaveLength(1);
  expect((await host.call('drop')).text).toContain('approvals.maxPendingPerCaller');
  expect(await ask(oldest?.arguments)).toBe(oldest?.id);
  const other = await host.as({ sub: 'other', scopes: [] });
  expect(idOf(await other.call('drop'))).toBeDefined();
  expect((await other.call('drop', { repo: 'b' })).text).toContain('approvals.maxPending is 3');
  await approve(oldest?.id);
  expect(await ask()).toBeDefined();
});

test('the store holds no argument in the clear, and one that fails denies', async () => {
  const store = join(project(), 'store.db');
  const first = await approvalHost({ store });
  await first.ask({ repo: 'a-repository-name' });
  await first.approve(await first.ask());
  await first.host.close();
  expect(readFileSync(store, 'latin1')).not.toContain('a-repository-name');
  writeFileSync(store, 'not a database'.repeat(100));
  const { host, runs } = await approvalHost({ store });
  expect(await host.call('drop')).toMatchObject({ isError: true });
  expect(runs).toEqual([]);
  expect((await host.call('look')).text).toBe('look');
});

test('only an enforced approve policy needs a store, or touches it', async () => {
  await expect(createHost({ plugins: [repos().entry], policies: [DELETES] })).rejects.toThrow(
    /store.*action: approve.*flowforge\.db/,
  );
  const store = join(project(), 'store.db');
  const { host } = await approvalHost({ store, policies: [{ ...DELETES, mode: 'warn' }] });
  expect((await host.call('drop')).text).toBe('dropped 1');
  expect(existsSync(store)).toBe(false);
});

test('a nested call keeps its approval through its questions', async () => {
  const { host, ask, approve, runs } = await approvalHost({
    plugins: [composite('relay', (ctx, catalog) => catalog.call('drop_asking', {}, ctx))],
  });
  await approve(await ask({}, 'drop_asking'));
  await host.call('relay', {}, { answers: [true, true] });
  expect(runs).toHaveLength(1);
});
