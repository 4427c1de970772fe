import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, ROOT, run } from '../support/process.js';
import { decorator, serveAndCall } from './project.js';

const CONFIG = { '.flowforgerc.json': '{ "plugins": ["./a.ts"] }' };

/** Reports the scripts that the main thread has run, and whether it started the thread of the hooks. */
const SPY = `
  const scripts = [];
  const session = new (require('node:inspector').Session)();
  if (require('node:worker_threads').isMainThread) {
    session.connect();
    session.on('Debugger.scriptParsed', ({ params }) => scripts.push(params.url));
    session.post('Debugger.enable');
    process.on('exit', () => require('node:fs').writeFileSync('scripts.json', JSON.stringify(scripts)));
  }`;

async function spyOn(files: Record<string, string>, tools: string[] = []) {
  const cwd = project({ ...CONFIG, ...files, 'spy.cjs': SPY });
  const { texts } = await serveAndCall(tools, [], { cwd, env: { NODE_OPTIONS: '--require ./spy.cjs' } });
  const scripts: string[] = JSON.parse(readFileSync(join(cwd, 'scripts.json'), 'utf8'));
  return { cwd, texts, scripts };
}

/** The files of the repository that a bundled script was made of. */
function sourcesOf(script: string): string[] {
  const isBundled = script.startsWith('file:') && script.includes(`${ROOT}dist/`);
  if (!isBundled || /rolldown-runtime|\/index\.js$/.test(script)) return [script];
  try {
    return JSON.parse(readFileSync(new URL(`${script}.map`), 'utf8')).sources;
  } catch {
    // A script that only passes on another's exports has no map.
    return [script];
  }
}

const tool = (head: string, result: string) =>
  `import { Tool } from 'flowforge-mcp';\n${head}\n${decorator('a')}\nexport class A { async run() { return ${result}; } }`;

test('a plain host on stdio loads only what it uses, and its TypeScript keeps its URL and one copy of each module', async () => {
  const { cwd, texts, scripts } = await spyOn(
    {
      'a.ts': tool(
        "import { basename } from 'node:path';\nimport { seen } from './lib';\nimport './b.js';",
        "[basename(import.meta.url), seen].join(' ')",
      ),
      'b.ts': "import { seen } from './lib/seen.ts';\nseen.push('b');",
      'lib/index.ts': "export * from './seen';",
      'lib/seen.ts': 'export const seen: string[] = [import.meta.url];',
    },
    ['a'],
  );
  expect(texts.a).toBe(`a.ts file://${cwd}/lib/seen.ts,b`);
  expect(scripts).not.toContain('node:internal/modules/esm/hooks');

  const loaded = scripts.flatMap(sourcesOf).map((path) => path.replace(ROOT, ''));
  expect(loaded).toContainEqual(expect.stringMatching(/core\/transports\/stdio\.ts$/));
  const unused =
    /plugins\/|core\/(search|tasks|auth|transports\/http)\/|redis|node_modules\/(@hono|@modelcontextprotocol\/client|ajv|bullmq|chokidar|jose|js-yaml|minisearch|picomatch|pino-pretty|prom-client|rate-limiter)|ajvProvider|^node:(https?|tls)$|esm\/hooks$/;
  expect(loaded.filter((path) => unused.test(path))).toEqual([]);
});

test.each([
  ['a top-level await', "import { runs } from './b';\nconst late = await runs;", 'String(late)', '1'],
  ['an import at run time', '', "String((await import('./b')).runs)", '1'],
  ['a cycle', "import { name } from './c';", 'name()', 'A'],
  [
    'an import within a string',
    '',
    '`\nimport { z } from "flowforge-mcp";`',
    '\nimport { z } from "flowforge-mcp";',
  ],
])('%s works all the same', async (_, head, result, expected) => {
  const cwd = project({
    ...CONFIG,
    'a.ts': tool(head, result),
    'b.ts': 'export const runs = (globalThis.runs = (globalThis.runs ?? 0) + 1);',
    'c.ts': "import { A } from './a';\nexport const name = () => A.name;",
  });
  expect((await serveAndCall(['a'], [], { cwd })).texts.a).toBe(expected);
});

test('a file that throws or lacks an import fails each plugin that reaches it, at the line', async () => {
  const cwd = project({
    '.flowforgerc.json': '{ "plugins": ["./a.ts", "./b.ts", "./c.ts"] }',
    'c.ts': "\nimport { nope } from 'flowforge-mcp';\nnope();",
    'a.ts': tool("import './link';", "''"),
    'b.ts': "import './bad';",
    'bad.ts': "type Unused = 1;\n\nthrow new Error('Broken');",
  });
  symlinkSync('bad.ts', join(cwd, 'link.ts'));
  const { status, stdout, stderr } = await run(['check'], { cwd });
  expect(status).not.toBe(0);
  expect((stdout + stderr).match(/Broken \(bad\.ts:3\)/g)).toHaveLength(2);
  expect(stdout + stderr).toMatch(
    /module 'flowforge-mcp' does not provide an export named 'nope'.*\(c\.ts:2\)/,
  );
});
