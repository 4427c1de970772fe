import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { connectFirst, serveArgs } from '../../support/clients.js';
import { remembering } from '../../support/remembering.js';
import { gate, tool } from '../../support/test-host.js';
import { allText, codeHost, runner } from './support.js';

const MIB = 1024 * 1024;
const RAN = /already run.*\n- write\({"id":1}\)/;
const afterWrite = (code: string) => `console.log("before"); await tools.write({ id: 1 });\n${code}`;

describe('a runaway script', () => {
  test('is ended at its deadline, and keeps its log and its calls', async () => {
    const { run, hanging, written } = await codeHost();
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const running = [
      'for (;;) try { for (;;); } catch {}',
      '/(a+)+$/.test("a".repeat(99) + "b")',
      // A built-in function that does not look for an interrupt.
      'Array.prototype.includes.call({ length: 2 ** 50 }, 1)',
      'await tools.hang()',
    ].map((code) => run(afterWrite(code)));
    await vi.waitUntil(() => written.length === 4 && hanging.length === 1, 25_000);
    vi.advanceTimersByTime(30_000);
    const results = await Promise.all(running);
    for (const result of results) {
      expect(result.isError).toBe(true);
      expect(result.all).toMatch(/timed out after 30000 ms \(code\.timeoutMs\).*Logged:\nbefore$/s);
      expect(result.all).toMatch(RAN);
    }
    expect(results[3]?.text).toMatch(/may have run \(1\):\n- hang/);
    expect(hanging[0]?.aborted).toBe(true);
    expect((await run('return 1')).text).toBe('1');
  });

  test('is ended at each of its other limits', async () => {
    const { run } = await codeHost({
      code: { memoryBytes: 24 * MIB, calls: 3 },
      limits: { resultBytes: MIB },
    });
    for (const [code, message] of [
      [
        'const all = []; for (;;) try { all.push(new Uint8Array(1e6)) } catch {}',
        /line 2: .*code\.memoryBytes/,
      ],
      ['const f = () => f(); f()', /line 2: RangeError: Maximum call stack/],
      [`return ${'('.repeat(50_000)}`, /The script failed/],
      [
        'for (;;) try { await tools.echo() } catch {}',
        /line 2: It needs more than 3 calls.*already run.*\(3\)/s,
      ],
      ['await tools.echo({ a: "a".repeat(5e6) })', /line 2: echo: The arguments are over/],
      ['await tools.echo({ a: Array(200_000).fill([]) })', /line 2: echo: The arguments are too large/],
      ['return "a".repeat(2e6)', /returned 2000000 characters, over limits\.resultBytes/],
      ['throw "a".repeat(2e6)', /failed at line 2: a{2000}…\n/],
    ] as const) {
      const { isError, text } = await run(afterWrite(code));
      expect.soft({ isError, text }).toEqual({ isError: true, text: expect.stringMatching(message) });
    }
  });

  test('cannot log without end', async () => {
    const { run } = await codeHost({ results: false });
    const { text } = await run('for (let line = 0; line < 20_000; line++) console.log(line)');
    expect(text).toMatch(/\n9999\n10000… \(cut: the log is full\)$/);
    expect((await run('console.log("a".repeat(3e6))')).text.length).toBeLessThan(MIB + 100);
  });

  test('stalls nobody else, and a cancel ends it', async () => {
    const { host, run, written } = await codeHost({ code: { concurrency: 2 }, caller: { scopes: [] } });
    const cancel = new AbortController();
    const looping = run(afterWrite('for (;;);'), { signal: cancel.signal });
    await vi.waitUntil(() => written.length > 0, 30_000);

    expect((await host.call('echo', { a: 1 })).text).toBe('{"a":1}');
    expect((await runner(await host.as({ scopes: [], sub: 'bob' }))('return 1')).text).toBe('1');
    cancel.abort();
    await expect(looping).rejects.toThrow();
    expect((await run('return 2')).text).toBe('2');
  });
});

test('a cancel reaches the running calls, and no other starts', async () => {
  const { run, hanging, written } = await codeHost({ code: { concurrency: 1 } });
  const cancel = new AbortController();
  const running = run('try { await tools.hang() } finally { await tools.write({}) }', {
    signal: cancel.signal,
  });
  await vi.waitUntil(() => hanging.length > 0, 30_000);
  cancel.abort();
  await expect(running).rejects.toThrow();
  expect((await run('return 1')).text).toBe('1');
  expect([hanging[0]?.aborted, written]).toEqual([true, []]);
});

test('a script makes eight calls at once, and queues the others', async () => {
  const { run, hanging, release } = await codeHost();
  const running = run('return (await Promise.all(Array.from({ length: 20 }, () => tools.hang()))).length');
  await vi.waitUntil(() => hanging.length >= 8, 30_000);
  await run('return 1');
  expect(hanging).toHaveLength(8);
  release();
  expect((await running).text).toBe('20');
});

test('a script may outlast limits.callMs, which still bounds each of its calls', async () => {
  const { run } = await codeHost({ limits: { callMs: 150 } });
  const { text } = await run(
    'for (const last of [0, 0, 1]) try { await tools.hang() } catch (e) { if (last) return e.message }',
  );
  expect(text).toMatch(/^hang timed out after 150 ms/);
});

test("a script's time stands still while a server starts, and then goes on", async () => {
  const started = gate();
  const shop = remembering({ tools: [tool('shop_buy')] }, undefined, () => started.opened);
  const { run, hanging } = await codeHost({ code: { timeoutMs: 20_000 }, plugins: [shop.plugin] });
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const running = run('await tools.shop_buy(); await tools.hang()');
  await vi.waitUntil(() => shop.refresh.mock.calls.length > 0, 25_000);
  await vi.advanceTimersByTimeAsync(20_001);
  started.open();
  await Promise.race([running, vi.waitUntil(() => hanging.length > 0, 25_000)]);
  vi.advanceTimersByTime(20_000);
  expect((await running).text).toMatch(/code\.timeoutMs.*may have run \(1\):\n- hang/s);
});

describe('past the concurrency limit', () => {
  test('scripts queue, and callers take turns', async () => {
    const { host, run, hanging, written, release } = await codeHost({
      code: { concurrency: 1 },
      caller: { scopes: [] },
    });
    const bob = await host.as({ scopes: [], sub: 'bob' });
    const all = [run('await tools.hang()')];
    await vi.waitUntil(() => hanging.length > 0, 30_000);
    for (const [client, id] of [
      [host, 1],
      [host, 2],
      [bob, 3],
    ] as const) {
      all.push(runner(client)(`await tools.write({ id: ${id} })`));
      await client.call('echo');
    }
    expect(written).toEqual([]);
    release();
    await Promise.all(all);
    expect(written).toEqual([3, 1, 2]);
  });

  test('they are then refused, and one caller has only half of the slots', async () => {
    const { host, run, hanging, release } = await codeHost({
      code: { concurrency: 2, queueMs: 1 },
      caller: { scopes: [] },
    });
    const first = run('await tools.hang()');
    await vi.waitUntil(() => hanging.length > 0, 30_000);
    expect(await run('return 1')).toMatchObject({
      isError: true,
      text: expect.stringMatching(/not run.*code\.concurrency/),
    });
    expect((await runner(await host.as({ scopes: [], sub: 'bob' }))('return 1')).text).toBe('1');
    release();
    await first;
  });
});

test('a bad option stops startup', async () => {
  await expect(codeHost({ code: { timeout: 5 } })).rejects.toThrow(/timeout/);
  await expect(codeHost({ code: { calls: 0 } })).rejects.toThrow(/calls/);
});

test('on stdio, a log stays out of the protocol', async () => {
  const client = await connectFirst(serveArgs({ plugins: [], code: true }));
  const errors: Error[] = [];
  client.onerror = (error) => errors.push(error);
  expect(allText(await client.callTool({ name: 'run_code', arguments: { code: 'console.log("a")' } }))).toBe(
    'a',
  );
  expect(errors).toEqual([]);
});
