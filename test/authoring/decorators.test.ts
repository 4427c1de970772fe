import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { definePlugin, Param, Service, Tool, z } from 'flowforge-mcp';
import { expect, it } from 'vitest';
import { about, classTool, hostOf } from '../support/class-tool.js';
import { project, ROOT } from '../support/process.js';

const SOURCE = `import { Header, jsonSchema, Param, z } from 'flowforge-mcp';

export class Fitting {
  @Param(z.string()) text!: string;
  @Param(z.number().optional()) optional?: number;
  @Param(z.number().default(1)) withDefault!: number;
  @Param(z.enum(['a', 'b'])) wider!: string;
  @Param(z.string().transform(Number)) transformed!: number;
  @Param(jsonSchema<string[]>({ type: 'array' })) plain!: string[];
}

export class Unfitting {
  @Param(z.string()) text!: number; // refused
  @Param(z.number().optional()) optional!: number; // refused
  @Param(z.string().nullable()) nullable?: string; // refused
  @Param(z.enum(['a', 'b'])) narrower!: 'a'; // refused
  @Param(jsonSchema<string[]>({ type: 'array' })) plain!: number[]; // refused
  @Header('X-Count', z.number()) header!: string; // refused
}
`;

it('does not compile a property whose type does not fit its schema', () => {
  const compilerOptions = {
    strict: true,
    experimentalDecorators: true,
    skipLibCheck: true,
    module: 'nodenext',
    paths: { 'flowforge-mcp': [join(ROOT, 'dist/core/index.d.ts')] },
  };
  const cwd = project({ 'fit.mts': SOURCE, 'tsconfig.json': JSON.stringify({ compilerOptions }) });
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '-p', 'tsconfig.build.json'], { cwd: ROOT });
  const { stdout } = spawnSync(process.execPath, [tsc, '--noEmit'], { cwd, encoding: 'utf8' });
  const refused = [...stdout.matchAll(/^(.*)\((\d+),\d+\): error/gm)].map(([, at, line]) => `${at}:${line}`);
  const marked = SOURCE.split('\n').flatMap((line, index) =>
    line.endsWith('// refused') ? `fit.mts:${index + 1}` : [],
  );
  expect(refused).toEqual(marked);
  expect(stdout).toContain("This property's type does not fit its schema");
}, 180_000);

it('inherits parameters, renames them on the wire and makes a fresh instance for each call', async () => {
  class Base {
    @Param(z.string().describe('Who.')) who!: string;
  }
  @Tool(about('probe'))
  class Probe extends Base {
    @Param(z.string(), 'Which run.', { name: 'run' }) runName!: string;
    calls = 0;
    run() {
      return [this.who, this.runName, ++this.calls];
    }
  }
  const host = await hostOf([Probe]);
  await host.call('probe', { who: 'a', run: 'b' });
  expect((await host.call('probe', { who: 'c', run: 'd' })).text).toBe('["c","d",1]');
  const [listing] = (await host.client.listTools()).tools;
  expect(listing).toHaveProperty('inputSchema.properties.who.description', 'Who.');
  expect(listing).not.toHaveProperty('annotations');
});

@Tool(about('probe'))
class Initialized {
  @Param(z.number(), 'How many.') limit = 5;
  run() {}
}

it.each([
  [/Initialized \(.*decorators.test.ts:\d+\).*\.default\(/, Initialized],
  [/name: 'run'/, classTool({ run: z.string() })],
  [/Unknown key "scope". Did you mean "scopes"/, classTool({}, undefined, { scope: ['a'] } as never)],
  [/listed under prompts but has no @Prompt/, definePlugin({ name: 'p', prompts: [classTool()] })],
  [/provides nothing/, definePlugin({ name: 'p' })],
  [/requires flowforge-mcp >=99/, definePlugin({ name: 'p', requires: '>=99', tools: [classTool()] })],
])('refuses at startup: %s', async (message, plugin) => {
  await expect(hostOf([plugin])).rejects.toThrow(message);
});

it('explains a decorator in the wrong place', () => {
  class Misplaced {}
  expect(() => Reflect.apply(Service, undefined, [Misplaced])).toThrow('with parentheses');
  expect(() => Param(z.string())(Misplaced, 'id')).toThrow(/Misplaced.*plain property/);
});
