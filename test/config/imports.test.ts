import { expect, it } from 'vitest';
import { decorator, serveAndCall } from '../loader/project.js';
import { project, run } from '../support/process.js';

const TSCONFIG = `\uFEFF{ // A comment.\r\n "compilerOptions": { "paths": { "@/*": ["./src/*"], "@shop/words": ["./src/words"] } } }`;

it("follows tsconfig's paths, also through `extends`, and Node says nothing", async () => {
  const cwd = project({
    '.flowforgerc': 'plugins: [./plugins/a.ts]\nlog: { level: silent }',
    'tsconfig.json': '{ "extends": "./base.json" }',
    'base.json': TSCONFIG,
    'src/one.ts': "export const one: string = 'one';",
    'src/words/index.ts': "export const two = 'two';",
    'plugins/a.ts': `import { Tool } from 'flowforge-mcp';
      import { one } from '@/one.js';
      import { two } from '@shop/words';
      ${decorator('a')} export class A { run() { return one + two; } }`,
  });
  expect(await serveAndCall(['a'], [], { cwd })).toMatchObject({ texts: { a: 'onetwo' }, stderr: '' });
});

it('gives the line of what Node refuses without one, and blames no bystander', async () => {
  const cwd = project({
    '.flowforgerc': 'plugins: [./plugins/*]',
    'tsconfig.json': TSCONFIG,
    'plugins/regex.ts': 'interface A {}\n\nexport const a = /[b-a]/u;',
    'plugins/deep.ts': "import '../src/regex.js';",
    'src/regex.ts': 'type A = 1;\nexport const a = /(/;',
    'plugins/script.ts': "import '../src/script.mjs';",
    'src/script.mjs': 'export const a = 1;\n\n\nconst = 2;',
    'plugins/package.ts': "type A = 1;\nimport 'not-installed';",
    'plugins/file.ts': 'type A = 1;\n\nexport {\n  a,\n} from "./absent.js";',
    'plugins/alias.ts': "\nimport '@/absent';",
  });
  const { stderr } = await run(['serve'], { cwd });
  expect(stderr).toMatch(/regular expression.*\(plugins\/regex.ts:3\)/);
  expect(stderr).toMatch(/regular expression.*\(src\/regex.ts:2\)/);
  expect(stderr).toContain('(src/script.mjs:4)');
  expect(stderr).toMatch(/'not-installed'.*Install it with npm.*\(plugins\/package.ts:2\)/);
  expect(stderr).toMatch(/absent.js.*Correct the import.*\(plugins\/file.ts:5\)/);
  expect(stderr).toMatch(/src\/absent, which its tsconfig maps to. Correct .*\(plugins\/alias.ts:2\)/);
});

it('does not blame a hung init() on the code that waits for the host', async () => {
  const cwd = project({
    'flowforge.config.ts': `import { Service, Tool } from 'flowforge-mcp';
      @Service() export class Db { init() { return new Promise(() => {}); } }
      ${decorator('a')} export class A { constructor(db: Db) {} run() {} }
      export default { plugins: [[A]], limits: { loadMs: 20 } };`,
  });
  const { stderr } = await run(['serve'], { cwd });
  expect(stderr).toContain('more than 20 ms');
  expect(stderr).not.toContain('node_modules');
});

it("places each parameter's finding at its own @Param", async () => {
  const cwd = project({
    '.flowforgerc': 'plugins: [./a.ts]',
    'types.ts': 'export type Size = number;',
    'a.ts': `import { Param, Tool, z } from 'flowforge-mcp';
      import { Size } from './types.js';
      ${decorator('a')}
      export class A {
        @Param(z.number()) first!: Size;

        @Param(
          z.string(),
        )
        second!: string;
        /** 😀 */ @Param(z.string().optional())
        third?: string;
        run() {}
      }`,
  });
  const { findings } = JSON.parse((await run(['check', '--format', 'json'], { cwd })).stdout);
  const lines = findings.map(({ param, location }: { param: string; location: { line: number } }) => [
    param,
    location.line,
  ]);
  expect(Object.fromEntries(lines)).toEqual({ first: 5, second: 7, third: 11 });
});
