// The command: its store, its report and its exit status, and that it changes and runs nothing.
import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type DryCall, definePlugin, Hook, inject, Publisher, Service, Store, z } from 'flowforge-mcp';
import { expect, test, vi } from 'vitest';
import { parseConfig } from '../../../../core/config/parse.js';
import { createLog } from '../../../../core/diagnostics/log.js';
import { Stores } from '../../../../core/store/index.js';
import { runInProcess } from '../../../cli/in-process.js';
import { secretToken } from '../../../support/auth/issuer.js';
import { project, ROOT } from '../../../support/process.js';
import { tool } from '../../../support/test-host.js';
import { configFile, JWT, keys, PAYLOADS, record, secretOf, shop } from './support.js';

const plugins = [shop(tool('read'))];
const DENY = { policies: [{ action: 'deny' }] };

const contentsOf = (folder: string) =>
  readdirSync(folder)
    .filter((name) => name.startsWith('state.db'))
    .map((name) => [name, readFileSync(join(folder, name)).toString('base64')]);

test('the report says who, what, how often and why, and keeps hostile text inert', async () => {
  const tools = (most: number) => [
    shop(
      tool('list_issues', { input: z.object({ limit: z.number().max(most) }) }),
      tool('login', { input: z.object({ password: z.string() }) }),
    ),
  ];
  const as = await secretToken({ sub: 'u\x1b[2J1', email: 'lead@example.com' });
  const ci = secretOf('ci');
  const { run } = await record({ plugins: tools(1000), auth: [keys({ ci: [] }), JWT], ...PAYLOADS }, [
    ...[10, 300, 500].map((limit) => ({ name: 'list_issues', args: { limit }, as })),
    { name: 'login', args: { password: 'hunter2-hunter2' }, as },
    { name: 'list_issues', args: { limit: 1 }, as: ci },
  ]);
  const policies = [{ name: 'weak', tools: ['login'], when: 'size(args.password) < 12', action: 'deny' }];

  const { status, stdout } = await run({ plugins: tools(100), auth: JWT, policies });

  expect(status).toBe(1);
  expect(stdout.replace(/\d{4}-\S+Z/g, 'TIME')).toMatchInlineSnapshot(`
    "Read 5 calls, from TIME to TIME.

    lead@example.com (u\\u001b[2J1)
      list_issues  invalid_arguments  2 calls
        limit: got 500. Too big: expected number to be <=100
          latest: call 3 at TIME

    ci
      list_issues  forbidden  1 call
        \`auth\` has no key named "ci".
          latest: call 5 at TIME

    Not judged
      1 call of login
        The policy "weak" reads args.password, which was hidden as a secret, redacted or cut for its size.
          latest: call 4 at TIME

    Plan: 2 changes for 2 callers and 1 tool, in 3 of 5 calls. 1 call could not be judged.
    "
  `);
});

test("it runs no tool and no guard of the operator's, and nothing writes to the store", async () => {
  const ran = vi.fn();
  @Hook('beforeCall')
  class Guard {
    run() {
      ran();
    }
  }
  @Service()
  class Writer {
    constructor(
      @inject(Store) private readonly store: Store,
      @inject(Publisher) private readonly publisher: Publisher,
    ) {}

    async init() {
      await this.store.set('seen', 1);
      await this.store.encrypted.update('count', async () => 1);
      await this.store
        .tables('own', [(db) => db.schema.createTable('rows').addColumn('id', 'text').execute()])
        .write(async () => {});
      this.publisher.publish({ tools: [tool('read', { run: ran })] });
    }
  }
  const { plan, folder, store } = await record({ plugins }, [{ name: 'read' }]);
  chmodSync(store, 0o400);
  const before = contentsOf(folder);

  const found = await plan({
    plugins: [definePlugin({ name: 'shop', sources: [Writer], hooks: [Guard] })],
    policies: [{ action: 'approve', by: 'lead' }],
    history: true,
  });

  expect(found).toMatchObject({ rows: ['anonymous read 1 needs_approval'], unaskedPlugins: ['shop'] });
  expect(ran).not.toHaveBeenCalled();
  expect(contentsOf(folder)).toEqual(before);
});

test("a plugin's dryRun hook gives its own verdict, once for equal calls", async () => {
  const asked = vi.fn();
  @Hook('dryRun')
  class Freeze {
    run({ name }: DryCall) {
      asked();
      return { refusal: { effect: 'denied', reason: `${name} is frozen.` } } as const;
    }
  }
  const { plan } = await record({ plugins }, [{ name: 'read' }, { name: 'read' }]);

  const found = await plan({ plugins: [...plugins, definePlugin({ name: 'freeze', hooks: [Freeze] })] });

  expect(found).toMatchObject({ changed: 2, reasons: ['read is frozen.'] });
  expect(asked).toHaveBeenCalledOnce();
});

test('the recipe for CI fails a config that loses a tool', async () => {
  const { store, folder } = await record({ plugins }, [{ name: 'read' }]);
  const [, line = ''] =
    /run: npx flowforge-mcp (.*)/.exec(readFileSync(join(ROOT, 'docs/plan.md'), 'utf8')) ?? [];
  writeFileSync(join(folder, 'flowforge.config.yaml'), JSON.stringify({ plugins: [], store }));

  const { status, stdout } = await runInProcess(line.replace('"$SINCE"', '14d').split(' '), { cwd: folder });

  expect([status, stdout]).toEqual([1, expect.stringContaining('read  not_found  1 call')]);
});

test("without a store of its own it reads the current config's, found or named", async () => {
  const { store } = await record({ plugins }, [{ name: 'read' }]);
  const [here, elsewhere] = [project(), project()];
  const current = configFile(here, { store }, 'flowforge.config.mjs');
  const next = configFile(elsewhere, { plugins, ...DENY });

  const found = await runInProcess(['plan', '--config', next], { cwd: here });
  const named = await runInProcess(['plan', '--config', next, '--current', current], { cwd: elsewhere });
  const neither = await runInProcess(['plan', '--config', next], { cwd: elsewhere });
  const beside = await runInProcess(['plan', '--config', configFile(here, DENY)], { cwd: elsewhere });

  expect([found.status, named.status, neither.status, beside.status]).toEqual([1, 1, 2, 1]);
  expect(neither.stderr).toContain('--current');
  expect(found.stderr).toBe(`Store: ${store}\n`);
});

test('it exits with 2 if there is nothing to judge, or the config or the store is bad', async () => {
  const { run, folder } = await record({ plugins }, [{ name: 'read' }]);
  const [absent, damaged] = [join(folder, 'absent.db'), join(folder, 'damaged.db')];
  writeFileSync(damaged, 'This is no database. '.repeat(100));
  const failure = async (...args: Parameters<typeof run>) => {
    const { status, stdout, stderr } = await run(...args);
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
    return stderr;
  };

  expect(await failure({ store: absent })).toContain('There is no history.');
  expect(existsSync(absent)).toBe(false);
  expect(await failure({ store: damaged })).toContain('is damaged');
  expect(await failure({}, '--since', '2999-01-01')).toContain('no tool call in this time');
  expect(await failure({}, '--since', 'yesterday')).toContain('--since takes');
  expect(await failure({ policies: [{ action: 'deny', when: 'args.' }] })).toContain(
    'Correct the expression',
  );
  expect(await run({}, '--since', '1h')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/\nPlan: no changes\.\n$/),
  });
});

test('a read-only store is not migrated', async () => {
  const [config, log] = [
    parseConfig({ plugins: [], store: join(project(), 'state.db') }),
    await createLog('silent'),
  ];
  const [writer, reader] = [new Stores(config, log), new Stores({ ...config, readsStoreOf: config }, log)];
  const nothing = async () => {};
  await writer.of('shop').tables('rows', [nothing]).write(nothing);

  await expect(reader.of('shop').tables('rows', [nothing, nothing]).read(nothing)).rejects.toThrow(
    'has older tables',
  );
  await Promise.all([writer.close(), reader.close()]);
});
