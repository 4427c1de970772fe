import {
  type AuditLine,
  type Call,
  definePlugin,
  Hook,
  inject,
  type RouteContext,
  Secrets,
} from 'flowforge-mcp';
import { expect, it } from 'vitest';
import { route } from '../support/hooks.js';
import { testHost, tool } from '../support/test-host.js';

/** The line of a call whose tool adds these fields. */
async function lineWith(fields: object, ...plugins: Parameters<typeof testHost>[0]['plugins'] & unknown[]) {
  const lines: AuditLine[] = [];
  const note = tool('note', { run: (_, ctx) => ctx.audit(fields as never) ?? 'noted' });
  const host = await testHost({ plugins: [note, ...plugins], audit: { to: (line) => lines.push(line) } });
  await host.call('note', {});
  return JSON.parse(JSON.stringify(lines[0]));
}

it("fields cannot forge the host's own, or the log's", async () => {
  const names = 'caller outcome tool task reason route command issuer level msg pid __proto__'.split(' ');
  const line = await lineWith({ ...Object.fromEntries(names.map((name) => [name, 'forged'])), ticket: 7 });
  expect(line).toMatchObject({ caller: 'anonymous', outcome: 'ok', tool: 'note', ticket: 7 });
  expect(JSON.stringify(line)).not.toContain('forged');
});

it('fields are bounded, and are plain values', async () => {
  const many = Array.from({ length: 100 }, (_, at) => [`f${at}`, true]);
  const odd = { nested: { a: 1 }, big: 1n, nan: Number.NaN, 'a b': 1 };
  const line = await lineWith({
    ...odd,
    text: 'x'.repeat(9999),
    list: Array(99).fill('x'),
    ...Object.fromEntries(many),
  });
  expect([line.text.length <= 257, line.list.length, line.f13, line.f14]).toEqual([
    true,
    16,
    true,
    undefined,
  ]);
  expect(Object.keys(odd).filter((name) => name in line)).toEqual([]);
});

it("secrets are masked by name, by form, and if a hook's plugin holds them", async () => {
  @Hook('beforeCall')
  class Leak {
    constructor(@inject(Secrets) secrets: Secrets) {
      secrets.add('the-secret-of-the-hook');
    }

    run({ ctx }: Call) {
      ctx.audit({ said: ['It is the-secret-of-the-hook.'], gone: 1 });
    }
  }
  const fields = { password: 'hunter22', url: 'https://me:hunter22@example.com', gone: undefined };
  const line = await lineWith(fields, definePlugin({ name: 'leak', hooks: [Leak] }));
  expect(line).toMatchObject({
    password: '(hidden)',
    url: 'https://me:(hidden)@example.com',
    said: ['It is [redacted].'],
  });
  expect(line).not.toHaveProperty('gone');
});

it("a route adds to its request's line, which a GET then has too", async () => {
  const lines: AuditLine[] = [];
  const run = (request: Request, ctx: RouteContext) => {
    ctx.secrets.add('the-secret-of-the-request');
    if (request.url.endsWith('?noted')) ctx.audit({ note: 'the-secret-of-the-request', route: 'forged' });
    return new Response('ok');
  };
  const routes = (['GET', 'POST'] as const).map((method) => route({ method, path: '/decide' }, run));
  const plugins = [definePlugin({ name: 'desk', routes })];
  const host = await testHost({ plugins, audit: { to: (line) => lines.push(line) } });
  await host.fetch('/decide');
  for (const method of ['GET', 'POST']) await host.fetch('/decide?noted', { method });
  expect(lines).toMatchObject(
    ['GET /decide', 'POST /decide'].map((route) => ({ route, note: '[redacted]' })),
  );
});
