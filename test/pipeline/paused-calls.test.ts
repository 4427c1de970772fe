import { setTimeout } from 'node:timers/promises';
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

  it('and with those that are still running, but not the one that asks', async () => {
    const { run, release } = await codeHost({ tools: { confirmByToken: true } });
    const { text } = await run(
      'await tools.write(); await Promise.all([tools.ask(), tools.hang(), tools.hang()])',
    );
    release();
    expect(text).toMatch(/already run.*: write ×1\. These calls are still running.*: hang ×2\. Without/);
  });

  it('a script that was busy when the question came starts no call that goes untold', async () => {
    const late = tool('late', { run: (_, ctx) => setTimeout(50).then(() => ctx.confirm('Go on?')) });
    const { run, written } = await codeHost({ tools: { confirmByToken: true }, plugins: [late] });
    const busy = 'for (const end = Date.now() + 200; Date.now() < end; );';
    const { text } = await run(`tools.late(); await tools.echo(); ${busy} await tools.write()`);
    await run(busy);
    expect(written).toHaveLength(text.includes('write ×1') ? 1 : 0);
  });

  it('a token that is put in the script is sent back to run_code', async () => {
    const { host, run, written } = await codeHost({ tools: { confirmByToken: true } });
    const token = tokenIn(await run(code));
    const { text } = await run(code.replace('ask()', `ask({ confirmation_token: '${token}' })`));
    expect([text, written]).toEqual([expect.stringMatching(/^run_code was not run.*paused call/), [1, 2]]);
    const inner = await run(`const t = '${token}'; await tools.echo(); tools.ask({ confirmation_token: t })`);
    expect(inner.text).toMatch(/ask was not run.*paused call.*not undone \(1\)/s);
    expect((await host.call('run_code', { code, confirmation_token: token })).text).toBe('{"agreed":true}');
    expect((await run('return "confirmation_token: of.an-api"')).isError).toBe(false);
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
      run: () => setTimeout(written.push(0) % 8, 'Done.'),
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
