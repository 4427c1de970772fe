import { cpSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { runInProcess } from '../cli/in-process.js';
import { DESCRIPTION } from '../support/class-tool.js';
import { project, ROOT, run } from '../support/process.js';
import { decorator, STACK, serveAndCall, toolFile } from './project.js';

const config = (value: object) => ({ '.flowforgerc.json': JSON.stringify(value) });

it('loads plugins in every shape, from any working folder', async () => {
  const app = 'my app (100%) #1';
  const files = {
    'package.json': '{ "type": "commonjs" }',
    'plugins/file.ts': toolFile('file'),
    'plugins/script.js': toolFile('script'),
    'plugins/test/index.ts': toolFile('in_test'),
    'plugins/README.md': 'Not a plugin.',
    'plugins/file.test.ts': 'throw new Error("a test ran")',
    'plugins/loose/deep/one.ts': toolFile('loose'),
    'plugins/loose/one.spec.ts': 'throw new Error("a test ran")',
    'plugins/loose/node_modules/x/index.js': 'throw new Error("a dependency ran")',
    'plugins/named/index.ts': toolFile('named'),
    'elsewhere/index.ts': "export * from './tool';",
    'elsewhere/tool.ts': toolFile('linked'),
    'windows/crlf.ts': `\uFEFF${toolFile('windows').replaceAll('\n', '\r\n')}`,
  };
  const folder = project({
    ...Object.fromEntries(Object.entries(files).map(([name, text]) => [`${app}/${name}`, text])),
    ...config({
      plugins: [`./${app}/plugins/*`, `./${app}/plugins/named/index.ts`, `.\\${app}\\windows\\crlf.ts`],
    }),
  });
  symlinkSync(join(folder, app, 'elsewhere'), join(folder, app, 'plugins/linked'));
  const cwd = project({ '.config/config.js': 'throw new Error("the meta config ran")' });
  const { tools } = await serveAndCall([], ['--config', join(folder, '.flowforgerc.json')], { cwd });
  expect(tools.map(({ name }) => name).join(' ')).toBe('file linked loose script in_test named windows');
  expect(readdirSync(cwd)).toEqual(['.config']);
});

it('injects by type metadata, and takes types imported without `import type`', async () => {
  const cwd = project({
    ...config({ plugins: ['./plugins/*'] }),
    'plugins/typed/store.ts': `import { Service } from 'flowforge-mcp';
      export type Size = number;
      export default interface Settings {}
      @Service() export class Store { word = 'stored'; }`,
    'plugins/typed/index.ts': `import { Context, inject, LOGGER, Logger, OPTIONS, Param, Tool, z } from 'flowforge-mcp';
      import Settings, { Size as Amount, Store } from './store.js';
      ${decorator('base')}
      export class Base {
        @Param(z.number().default(2), 'An Amount.') size!: Amount;
        constructor(readonly store: Store, @inject(LOGGER) readonly log: Logger, @inject(OPTIONS) _: Settings) {}
        run(_: Context) { return [this.store.word, this.size, typeof this.log.info].join(); }
      }
      ${decorator('child')} export class Child extends Base {}
      ${decorator('rest')} export class Rest extends Base { constructor(...args: any[]) { super(...args); } }`,
  });
  const { texts } = await serveAndCall(['base', 'child', 'rest'], [], { cwd });
  expect(Object.values(texts)).toEqual(Array(3).fill('stored,2,function'));
});

it('loads ESM and CommonJS packages, also with their own copies of the host, zod and tsyringe', async () => {
  const body = (name: string) => `
    class Probe {
      constructor(notifier) { this.notifier = notifier; }
      run() { throw new host.ToolError(typeof this.notifier.listChanged + ' ' + this.at.word); }
    }
    host.Param(z.object({ word: z.string().default('own').describe('Kept.') }).prefault({}), 'Where.')(Probe.prototype, 'at');
    inject(host.Notifier)(Probe, undefined, 0);
    host.Tool({ name: '${name}', description: '${DESCRIPTION}' })(Probe);
    const plugin = host.definePlugin({ name: '${name}', tools: [Probe] });`;
  const requires = `const host = require('flowforge-mcp'), { z } = require('zod'), { inject } = require('tsyringe');`;
  const cwd = project({
    ...config({ plugins: ['@acme/esm', 'cjs', 'only-require'] }),
    'node_modules/@acme/esm/package.json': '{ "type": "module", "exports": { "import": "./main.js" } }',
    'node_modules/@acme/esm/main.js': `import * as host from 'flowforge-mcp'; import { z } from 'zod';
      import { inject } from 'tsyringe'; ${body('esm')} export default plugin;`,
    'node_modules/cjs/package.json': '{ "main": "main.js" }',
    'node_modules/cjs/main.js': `${requires} ${body('cjs')}
      Object.defineProperty(exports, '__esModule', { value: true }); exports.default = plugin;`,
    'node_modules/only-require/package.json': '{ "exports": { "require": "./main.js" } }',
    'node_modules/only-require/main.js': `${requires} ${body('required')} module.exports = { Probe };`,
  });
  const copies = ['zod', 'tsyringe'];
  const isCode = (path: string) => !/\.(map|d\.c?ts)$|zod[\\/](src|v3)/.test(path);
  const copy = (from: string, to: string) =>
    cpSync(join(ROOT, from), join(cwd, 'node_modules', to), { recursive: true, filter: isCode });
  for (const name of copies) copy(`node_modules/${name}`, name);
  for (const name of ['package.json', 'dist']) copy(name, `flowforge-mcp/${name}`);
  mkdirSync(join(cwd, 'node_modules/flowforge-mcp/node_modules'));
  for (const name of readdirSync(join(ROOT, 'node_modules')).filter((name) => !copies.includes(name))) {
    const to = name === 'tslib' ? name : `flowforge-mcp/node_modules/${name}`;
    symlinkSync(join(ROOT, 'node_modules', name), join(cwd, 'node_modules', to));
  }
  const { tools, texts } = await serveAndCall(['esm', 'cjs', 'required'], [], { cwd });
  expect(Object.values(texts)).toEqual(Array(3).fill('function own'));
  for (const tool of tools)
    expect(tool).toHaveProperty('inputSchema.properties.at.properties.word.description', 'Kept.');
});

const BROKEN = {
  'plugins/good.ts': toolFile('good'),
  'plugins/throws.ts': 'interface A {}\n\nthrow new Error("no licence");',
  'plugins/syntax.ts': 'const a = 1;\nconst = 2;',
  'plugins/script.mjs': 'export const a = 1;\n\nconst = 2;',
  'plugins/empty.ts': 'export const a = 1;',
  'plugins/standard.mjs': `import { Tool } from 'flowforge-mcp';\nTool({})(class {}, { kind: 'class', name: 'Modern' });`,
  'plugins/cycle/a.ts': `import { inject, Service } from 'flowforge-mcp'; import { B } from './b.js';
    @Service() export class A { constructor(@inject(B) b: B) {} }`,
  'plugins/cycle/b.ts': `import { inject, Service } from 'flowforge-mcp'; import { A } from './a.js';
    @Service() export class B { constructor(@inject(A) a: A) {} }`,
  'plugins/unordered.ts': toolFile('shop_list_items'),
};

it('exits 1 with the cause and place of every rejected plugin, and no stack', async () => {
  const cwd = project({ ...BROKEN, ...config({ plugins: ['./plugins/*'] }) });
  const { status, stderr } = await run(['serve'], { cwd });
  expect(status).toBe(1);
  expect(stderr).toContain('no licence (plugins/throws.ts:3)');
  expect(stderr).toContain('(plugins/syntax.ts:2)');
  expect(stderr).toContain('(plugins/script.mjs:3)');
  expect(stderr).toMatch(/"empty".*\n.*provides nothing/);
  expect(stderr).toMatch(/Class Modern .*experimentalDecorators/);
  expect(stderr).toMatch(/'A' before initialization.*import each other.*cycle\/b.ts:2/);
  expect(stderr).toMatch(/"unordered".*\n.*shop_list_items \(plugins\/unordered.ts:2\) \[list-ordering\]/);
  expect(stderr).not.toMatch(STACK);
});

it("serves the others with onInvalidPlugin: 'skip', and warns of a class that definePlugin does not list", async () => {
  const cwd = project({
    ...BROKEN,
    ...config({ plugins: ['./plugins/*', './shop.ts'], onInvalidPlugin: 'skip' }),
    'shop.ts': `${toolFile('listed')}
      import { definePlugin } from 'flowforge-mcp';
      ${decorator('forgotten')} export class Forgotten { run() {} }
      export default definePlugin({ name: 'shop', tools: [Probe] });`,
  });
  const { tools, stderr } = await serveAndCall([], [], { cwd });
  expect(tools.map(({ name }) => name)).toEqual(['good', 'listed']);
  expect(stderr).toContain('no licence');
  expect(stderr.match(/\w+ is exported but not served/g)).toEqual(['Forgotten is exported but not served']);
});

it("check ignores onInvalidPlugin: 'skip'", async () => {
  const files = {
    'empty.mjs': 'export const a = 1;',
    ...config({ plugins: ['./empty.mjs'], onInvalidPlugin: 'skip' }),
  };
  const { status, stderr } = await runInProcess(['check'], { cwd: project(files) });
  expect([status, stderr]).toEqual([1, expect.stringContaining('provides nothing')]);
});

it('gives up on a plugin that hangs on import', async () => {
  const cwd = project({
    'hangs.mjs': 'await new Promise(() => {});',
    ...config({ plugins: ['./hangs.mjs'], limits: { loadMs: 200 } }),
  });
  const { status, stderr } = await run(['serve'], { cwd });
  expect(status).toBe(1);
  expect(stderr).toMatch(/hangs.mjs.*still loading after 200 ms.*init\(\)\.\n$/s);
});

it("places a finding at its tool's or its parameter's line", async () => {
  const cwd = project({
    ...config({ plugins: ['./shop.ts'] }),
    'shop.ts': `import { Param, Tool, z } from 'flowforge-mcp';
      interface Erased {}
      ${decorator('shop_list_items')}
      export class Items {
        @Param(z.object({ size: z.number() }), 'Which page.')
        page!: { size: number };
        run() {}
      }`,
  });
  const { findings } = JSON.parse((await run(['check', '--format', 'json'], { cwd })).stdout);
  const at = (line: number) => ({ file: expect.stringMatching(/shop\.ts$/), line });
  expect(findings).toHaveLength(2);
  expect(findings).toContainEqual(expect.objectContaining({ rule: 'list-ordering', location: at(3) }));
  expect(findings).toContainEqual(expect.objectContaining({ param: 'page.size', location: at(5) }));
});

it.each([
  ['./missing', 'was not found at'],
  ['not-installed', 'Run "npm install not-installed"'],
  ['plugins/good.ts', 'write "./plugins/good.ts"'],
  ['plugins', 'write "./plugins". For the package, run "npm install plugins"'],
  ['flowforge-mcp/missing', 'was not found'],
  [{ use: './plugins/good.ts', options: { a: 1 } }, 'takes no options'],
])('exits 2 for the entry %j, even when told to skip', async (entry, message) => {
  const cwd = project({ ...BROKEN, ...config({ plugins: [entry], onInvalidPlugin: 'skip' }) });
  const { status, stderr } = await (entry === './missing'
    ? run(['serve'], { cwd })
    : runInProcess(['list'], { cwd }));
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(STACK);
  expect(status).toBe(2);
});
