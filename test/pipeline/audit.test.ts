import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type AuditLine, type Middleware, ToolError, z } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { ERAS, startHttp, textOf } from '../support/clients.js';
import { project } from '../support/process.js';
import { capturedLog, gate, testHost, tool } from '../support/test-host.js';

const refuse = () => Promise.reject(new ToolError('No.'));

function trail(more = {}) {
  const lines: AuditLine[] = [];
  return { lines, audit: { to: (line: AuditLine) => void lines.push(line), ...more } };
}

describe.each(ERAS)('over HTTP, for a client of $era', ({ era, open }) => {
  it('a line says who called from where, under the id that ctx.log and the error share', async () => {
    const log = capturedLog();
    const { lines, audit } = trail();
    const run = (_, ctx) => {
      ctx.log.error('about to fail');
      throw new Error('broken');
    };
    const { url } = await startHttp({ audit, log: { level: 'error' }, plugins: [[tool('fails', { run })]] });
    const client = await open(url);
    const { result } = await client.ask('tools/call', { name: 'fails', arguments: {} });
    const { requestId, session } = lines[0];
    expect(lines).toEqual([
      {
        time: expect.any(Number),
        requestId,
        caller: 'anonymous',
        address: '127.0.0.1',
        session: era === '2025' ? expect.any(String) : undefined,
        client: 'test',
        method: 'tools/call',
        plugin: 'plugin-1',
        tool: 'fails',
        outcome: 'internal_error',
        durationMs: expect.any(Number),
      },
    ]);
    expect(textOf(result)).toContain(requestId);
    expect(log.lines).toMatchObject([{ requestId, msg: 'about to fail' }, { requestId }]);
    expect(Object.values(client.headers)).not.toContain(session);
  });

  it('a call whose question the client cannot take has one line', async () => {
    const { lines, audit } = trail();
    const host = await startHttp({
      audit,
      plugins: [[tool('asks', { run: (_, ctx) => ctx.confirm('Go?') })]],
    });
    await (await open(host.url)).ask('tools/call', { name: 'asks' });
    await host.close();
    expect(lines).toMatchObject([{ tool: 'asks', outcome: 'error' }]);
  });
});

it('a denial by middleware or by the user can be told from a failure', async () => {
  const { lines, audit } = trail();
  const guard: Middleware = ({ name }, next) => (name === 'guarded' ? refuse() : next());
  const annotations = { readOnlyHint: true };
  const plugins = [
    tool('guarded', { annotations }),
    tool('fails', { annotations, run: refuse }),
    tool('risky'),
  ];
  const host = await testHost({ audit, plugins, middleware: [guard], tools: { confirmDestructive: true } });
  for (const name of ['guarded', 'fails', 'risky', 'absent'])
    await host.call(name, {}, { answers: [false] }).catch(String);
  expect(lines.map(({ tool, asked, outcome }) => [tool ?? asked, outcome])).toEqual([
    ['guarded', 'denied'],
    ['fails', 'error'],
    ['risky', 'input_required'],
    ['risky', 'denied'],
    ['absent', 'not_found'],
  ]);
});

describe('audit.arguments', () => {
  const card = z.string().meta({ writeOnly: true }).describe('The digits on the card.');
  const input = z.looseObject({
    cards: z.array(z.object({ card })).optional().describe('What to pay with.'),
  });
  async function audited(args: Record<string, unknown>) {
    const { lines, audit } = trail({ arguments: true });
    await (await testHost({ audit, plugins: [tool('pay', { input })] })).call('pay', args);
    return lines[0].arguments;
  }

  it.each([
    { password: 'hunter2' },
    { login: { 'X-Api-Key': 'hunter2' } },
    { cards: [{ card: 'hunter2' }] },
    { cards: '[{"card":"hunter2"}]' },
    { headers: [{ name: 'Authorization', value: 'hunter2' }] },
    { dsn: 'postgres://me:hunter2@db.test/shop' },
    { note: 'Send Bearer hunter2 along' },
    { link: 'https://x.test/?access_token=hunter2' },
  ])('masks %j', async (args) => {
    const shown = await audited({ ...args, customer: 'cus_1' });
    expect(shown).toMatchObject({ customer: 'cus_1' });
    expect(JSON.stringify(shown)).toContain('(hidden)');
    expect(JSON.stringify(shown)).not.toContain('hunter2');
  });

  it('is bounded, and keeps the short values', async () => {
    const shown = await audited({ rows: Array(5000).fill({ text: 'x'.repeat(300) }), customer: 'cus_1' });
    expect(shown).toMatchObject({ customer: 'cus_1' });
    expect(JSON.stringify(shown).length).toBeLessThan(8000);
  });
});

describe('audit.to', () => {
  const plugins = [tool('ping')];

  it("'stderr' is written at any log level", async () => {
    const log = capturedLog();
    await (await testHost({ plugins, audit: { to: 'stderr' } })).call('ping');
    expect(log.lines).toMatchObject([{ msg: 'audit', tool: 'ping' }]);
  });

  it("a file is its owner's alone, and is added to", async () => {
    const to = join(project(), 'audit.jsonl');
    for (const sub of ['one', 'two\nlines'])
      await (await testHost({ plugins, audit: { to }, caller: { scopes: [], sub } })).call('ping');
    const lines = readFileSync(to, 'utf8').trimEnd().split('\n');
    expect(lines.map((line) => JSON.parse(line).caller)).toEqual(['one', 'two\nlines']);
    expect(statSync(to).mode & 0o777).toBe(0o600);
  });

  it('a function that fails is reported with the line, and the call goes on', async () => {
    const log = capturedLog();
    const host = await testHost({ plugins, audit: { to: refuse } });
    expect((await host.call('ping')).text).toBe('ping');
    expect(log.matching(/audit\.to/)).toMatchObject([{ line: { tool: 'ping' }, err: { message: 'No.' } }]);
  });

  it('a slow function is waited for at shutdown', async () => {
    const [taken, events] = [gate(), [] as string[]];
    const providers = [{ token: 'last', useValue: { dispose: () => void setImmediate(taken.open) } }];
    const to = () => taken.opened.then(() => events.push('taken'));
    const host = await startHttp({
      plugins: [plugins],
      providers,
      audit: { to },
      limits: { shutdownMs: 10_000 },
    });
    await (await ERAS[1].open(host.url)).ask('tools/call', { name: 'ping' });
    await host.close();
    expect(events).toEqual(['taken']);
  });

  it('a function that never ends has its line logged at shutdown', async () => {
    const log = capturedLog();
    const host = await testHost({ plugins, audit: { to: () => gate().opened }, limits: { shutdownMs: 1 } });
    await host.call('ping');
    await host.close();
    expect(log.matching(/audit\.to/)).toMatchObject([{ line: { tool: 'ping' } }]);
  });
});
