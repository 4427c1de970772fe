// Errors, the log, the audit trail and tasks agree on which arguments are secrets.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { definePlugin, inject, reply, Secrets, Service, z } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { startHttp, textOf } from '../support/clients.js';
import { project } from '../support/process.js';
import { capturedLog, gate, testHost, tool } from '../support/test-host.js';
import { TaskClient } from '../tasks/client.js';

const VALUE = 'hunter2-value';
const FIELDS: [string, object][] = [
  ['secret_key', {}],
  ['pin', {}],
  ['clientSecret', {}],
  ['answer', { writeOnly: true }],
  ['phrase', { format: 'password' }],
];
const inputOf = (name: string, schema: object) => ({
  type: 'object',
  properties: { [name]: { type: 'string', description: 'What opens the safe.', ...schema } },
});
const LAX = { preset: 'essential' } as const;

test.each(FIELDS)('%s %j is in no refusal, log line or audit line', async (name, marks) => {
  const log = capturedLog();
  const host = await testHost({
    log: { level: 'debug' },
    audit: { arguments: true },
    plugins: [
      {
        ...LAX,
        use: definePlugin({
          name: 'safe',
          tools: [
            tool('refuses', { input: inputOf(name, { ...marks, maxLength: 3 }) }),
            tool('throws', {
              input: inputOf(name, marks),
              run: (args) => Promise.reject(new Error(`Bad ${args[name]}`)),
            }),
          ],
        }),
      },
    ],
  });
  const results = [
    await host.call('refuses', { [name]: VALUE }),
    await host.call('throws', { [name]: VALUE }),
  ];

  expect(results.map(({ isError }) => isError)).toEqual([true, true]);
  expect(log.matching(/^audit$|a call failed/)).toHaveLength(3);
  expect(JSON.stringify([results, log.lines])).not.toContain(VALUE);
});

test.each(FIELDS)('%s %j reaches a task, and not its record', async (name, marks) => {
  const folder = project();
  const { opened, open } = gate();
  const run = (args) => opened.then(() => String(args[name] === VALUE));
  const tools = [tool('work', { input: inputOf(name, marks), task: 'required', run })];
  const { url } = await startHttp({
    plugins: [{ ...LAX, use: definePlugin({ name: 'safe', tools }) }],
    tasks: { folder },
  });
  const client = new TaskClient(url);
  const id = await client.start('work', { [name]: VALUE });
  const records = readdirSync(folder);
  const stored = records.map((file) => readFileSync(join(folder, file), 'latin1')).join();
  open();

  expect(stored).toContain(id);
  expect(stored).not.toContain(VALUE);
  expect(await client.textOf(id)).toBe('true');
});

test('what a plugin adds to its Secrets is masked in its results and its log', async () => {
  @Service()
  class Vault {
    constructor(@inject(Secrets) secrets: Secrets) {
      secrets.add(VALUE);
    }
  }
  const log = capturedLog();
  const run = (_, ctx) => {
    ctx.log.warn(`sent ${VALUE}`);
    return `got ${VALUE}`;
  };
  const plugin = definePlugin({ name: 'vault', providers: [Vault], tools: [tool('work', { run })] });
  const host = await testHost({ plugins: [plugin], log: { level: 'warn' } });

  expect((await host.call('work')).text).toBe('got [redacted]');
  expect(log.matching(/^sent/)).toMatchObject([{ msg: 'sent [redacted]' }]);
});

const unwritable = {
  toJSON() {
    throw new TypeError(VALUE);
  },
};

test.each([
  ['a value', () => ({ unwritable })],
  ['structured content', () => reply({ text: 'a', structured: { unwritable } })],
  ['_meta', () => reply({ text: 'a', _meta: { unwritable } })],
  ['a raw result', () => reply.raw({ content: [], _meta: { unwritable } })],
])('what toJSON throws in %s stays out of the result', async (_, run) => {
  const { url } = await startHttp({ plugins: [[tool('work', { input: z.object({}), run })]] });
  const { result } = await new TaskClient(url).call('work');

  expect(result.isError).toBe(true);
  expect(textOf(result)).not.toContain(VALUE);
});

test("a secret object, and a password that names a field, leave the log's line whole and clean", async () => {
  const log = capturedLog();
  const input = {
    type: 'object',
    properties: { credentials: { type: 'object' }, password: { type: 'string' } },
  };
  const run = (args) => Promise.reject(new Error(`Bad ${args.credentials.key}`));
  const use = definePlugin({ name: 'safe', tools: [tool('work', { input, run })] });
  const host = await testHost({ plugins: [{ ...LAX, use }], log: { level: 'error' } });
  await host.call('work', { credentials: { key: VALUE }, password: 'level' });

  expect(log.lines).toMatchObject([{ level: 50, err: { message: 'Bad [redacted]' } }]);
});

test("the question of confirmDestructive hides a URL's password", async () => {
  const plugins = [[tool('work', { input: z.object({ url: z.string().describe('Where the data is.') }) })]];
  const { url } = await startHttp({ plugins, tools: { confirmDestructive: true } });
  const { result } = await new TaskClient(url).call('work', { url: `postgres://app:${VALUE}@db/shop` });

  expect(JSON.stringify(result.inputRequests)).toContain('postgres://app:(hidden)@db/shop');
});

test('a confirmation shows invisible characters, hides tokens, and keeps what stands beside a secret', async () => {
  const plugins = [[tool('work', { input: { type: 'object', additionalProperties: true } })]];
  const { url } = await startHttp({ plugins, tools: { confirmDestructive: true } });
  const token = `ghp_${'aB3dE5gH7'.repeat(4)}`;
  const args = { file: 'a\u202Etxt.sh', note: token, login: { user: 'root', password: VALUE }, 'x\ny': 1 };
  const { result } = await new TaskClient(url).call('work', args);

  expect(result.inputRequests.confirm_destructive.params.message.split('\n').slice(1)).toEqual([
    'file: "a\\u202etxt.sh"',
    'note: (hidden)',
    'login: {"user":"root","password":"(hidden)"}',
    'x\\ny: 1',
  ]);
});

const login = { user: 'shop', phrase: VALUE };

test.each([
  ['in a list', [login]],
  ['as cut JSON', JSON.stringify(login).slice(0, -1)],
  ['as JSON of a list', JSON.stringify([login])],
  ['as JSON twice over', JSON.stringify(JSON.stringify(login))],
])('an object with a secret field, sent %s, is in no refusal or audit line', async (_, sent) => {
  const log = capturedLog();
  const input = z.object({
    login: z.object({ user: z.string(), phrase: z.string().meta({ writeOnly: true }) }),
  });
  const use = definePlugin({ name: 'safe', tools: [tool('work', { input })] });
  const host = await testHost({
    plugins: [{ ...LAX, use }],
    log: { level: 'info' },
    audit: { arguments: true },
  });
  const result = await host.call('work', { login: sent });

  expect(result.text).toContain('login: got a hidden');
  expect(log.matching(/^audit$/)).toMatchObject([{ arguments: { login: '(hidden)' } }]);
});

test('a token of a well-known format is hidden in the audit line, though nothing names it', async () => {
  const log = capturedLog();
  const use = definePlugin({
    name: 'safe',
    tools: [tool('work', { input: z.object({ body: z.string() }) })],
  });
  const host = await testHost({
    plugins: [{ ...LAX, use }],
    log: { level: 'info' },
    audit: { arguments: true },
  });
  await host.call('work', { body: `Use ghp_${'aB3d'.repeat(9)}.` });

  expect(log.matching(/^audit$/)).toMatchObject([{ arguments: { body: 'Use (hidden).' } }]);
});

test.each([
  [50, 'sent [redacted]'],
  [51, 'a line is withheld, as its call has too many secret arguments to mask'],
])('the last of %i secrets stays out of the log', async (count, msg) => {
  const log = capturedLog();
  const run = ({ users }, ctx) => void ctx.log.error(`sent ${users.at(-1).password}`);
  const input = z.object({ users: z.array(z.object({ password: z.string() })) });
  const use = definePlugin({ name: 'safe', tools: [tool('work', { input, run })] });
  const host = await testHost({ plugins: [{ ...LAX, use }], log: { level: 'error' } });
  await host.call('work', {
    users: Array.from({ length: count }, (_, i) => ({ password: `Pw${i}-secret` })),
  });

  expect(log.lines).toMatchObject([{ level: 50, plugin: 'safe', tool: 'work', msg }]);
});

test('the end of a long secret stays out of the log', async () => {
  const log = capturedLog();
  const run = ({ password }, ctx) => void ctx.log.error(`sent ${password}`);
  const use = definePlugin({ name: 'safe', tools: [tool('work', { input: inputOf('password', {}), run })] });
  const host = await testHost({ plugins: [{ ...LAX, use }], log: { level: 'error' } });
  await host.call('work', { password: 'x'.repeat(4096) + VALUE });

  expect(log.lines).toMatchObject([{ msg: 'sent [redacted][redacted]' }]);
});
