import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { allText, codeHost, fixtures } from '../plugins/code/support.js';
import { connectFirst, connectSecond, type Message, modern, startHttp } from '../support/clients.js';
import { composite } from '../support/hooks.js';
import { tool } from '../support/test-host.js';

const ASKABLE = { elicitation: { form: {} } };
const YES = { action: 'accept', content: { confirm: true } } as const;
const tokenIn = ({ text }: { text: string }) => /confirmation_token: (\S+)$/.exec(text)?.[1];

function letTokensExpire() {
  vi.setSystemTime(Date.now() + 301_000);
  onTestFinished(() => void vi.useRealTimers());
}

describe('under confirmByToken', () => {
  const code = 'await tools.write({ id: 1 }); await tools.write({ id: 2 }); return tools.ask()';
  const both = composite('both', async (ctx, catalog) => {
    await catalog.call('write', { id: 1 }, ctx);
    return allText(await catalog.call('ask', {}, ctx));
  });

  it('a paused call says so, with the calls that have run', async () => {
    const { run } = await codeHost({ tools: { confirmByToken: true } });
    expect((await run(code)).text).toMatch(/^run_code is paused.* have already run.*: write ×2\./);
    expect((await run('tools.ask()')).text).not.toContain('already run');
  });

  it('a token that is not valid starts no script again, and the right one still resumes it', async () => {
    const { host, written } = await codeHost({ tools: { confirmByToken: true } });
    const call = (confirmation_token?: string, more = '') =>
      host.call('run_code', { code: code + more, confirmation_token });
    const token = tokenIn(await call());
    const refused = [await call(`x${token}`), await call('yes'), await call(token, '\n')];
    expect((await call(token)).text).toBe('{"agreed":true}');
    letTokensExpire();
    for (const { isError, text } of [...refused, await call(token)])
      expect([isError, text]).toEqual([
        true,
        expect.stringMatching(/^This confirmation_token.*may have run/),
      ]);
    expect(written).toEqual([1, 2]);
  });

  it('nor a tool with nested calls, even after a new consent', async () => {
    const tools = { confirmByToken: true, confirmDestructive: true };
    const { host, written } = await codeHost({ tools, plugins: [both] });
    const call = (confirmation_token?: string) => host.call('both', { confirmation_token });
    const paused = tokenIn(await call(tokenIn(await call(tokenIn(await call())))));
    expect(written).toEqual([1]);
    expect((await call(tokenIn(await call(`x${paused}`)))).text).toContain('may have run');
    expect([(await call(paused)).text, written]).toEqual(['{"agreed":true}', [1]]);
  });

  it('an old token of a call that had not begun only gets the question again', async () => {
    const relay = tool('relay', { run: (_, ctx) => ctx.waitForAnswers() ?? 'Sent.' });
    const tools = { confirmByToken: true, confirmDestructive: true };
    const { host } = await codeHost({ tools, plugins: [relay] });
    const call = (confirmation_token?: string) => host.call('relay', { confirmation_token });
    const old = tokenIn(await call());
    letTokensExpire();
    expect((await call(tokenIn(await call(old)))).text).toBe('Sent.');
  });
});

describe('a script with many questions', () => {
  async function start() {
    const { tools, written } = fixtures();
    const slow = tool('slow', {
      run: () => new Promise((done) => setTimeout(done, written.push(0) % 8, 'Done.')),
    });
    const plugins = [{ use: [...tools, slow], name: 'fixtures', preset: 'essential' as const }];
    return { written, ...(await startHttp({ plugins, code: true, tools: { confirmDestructive: true } })) };
  }

  it('asks for eight calls a round, so that 72 fit in the ten rounds of a 2026 client', async () => {
    const { url, written } = await start();
    const client = await connectSecond(url, ASKABLE);
    client.setRequestHandler('elicitation/create', () => YES);
    const code = 'return (await Promise.all(Array.from({ length: 72 }, () => tools.slow()))).length';
    expect(allText(await client.callTool({ name: 'run_code', arguments: { code } }))).toBe('72');
    expect(written).toHaveLength(72);
  });

  it('is said to have run in part when its state is not valid', async () => {
    const client = modern((await start()).url, ASKABLE);
    const params = { name: 'run_code', arguments: { code: 'tools.write()' }, requestState: 'old' };
    expect((await client.ask('tools/call', params)).error.message).toContain('may have run');
  });

  it('lists its calls when a 2025 client has had its last round', async () => {
    const { url, written } = await start();
    const client = await connectFirst(url, ASKABLE);
    client.setRequestHandler(ElicitRequestSchema, () => YES);
    const code = 'for (let id = 0; id < 40; id++) await tools.write({ id })';
    const result = await client.callTool({ name: 'run_code', arguments: { code } });
    expect(allText(result as Message)).toMatch(/32 rounds.*not undone \(32\).*failed \(1\)/s);
    expect(written).toHaveLength(32);
  });
});
