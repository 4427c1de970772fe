// What a lazy start leaves out, as V8's coverage of the built host shows it.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, run } from '../../../support/process.js';
import { notesServer } from './support.js';

interface Script {
  readonly url: string;
  readonly functions: readonly { functionName: string; ranges: { count: number }[] }[];
}

const readJson = (file: string | URL) => JSON.parse(readFileSync(file, 'utf8'));

/** A file of dist/ stands for the sources in its map. */
function sourcesOf({ url }: Script): string[] {
  const map = url.startsWith('file:') ? new URL(`${url}.map`) : undefined;
  return map && existsSync(map) ? readJson(map).sources : [url];
}

async function serve(cwd: string) {
  const coverage = project();
  const { stderr } = await run(['serve'], { cwd, env: { NODE_V8_COVERAGE: coverage, XDG_CACHE_HOME: cwd } });
  expect(stderr).toContain('"tools":1,"msg":"serving on stdio"');
  const scripts = readdirSync(coverage).flatMap((name): Script[] => readJson(join(coverage, name)).result);
  const called = scripts.flatMap(({ functions }) => functions).filter(({ ranges }) => ranges[0]?.count);
  return { loaded: scripts.flatMap(sourcesOf), called: called.map(({ functionName }) => functionName) };
}

const UNUSED = [
  /mount\/transports\/(stdio|http|sse|remote-server)\.ts/,
  /mount\/(oauth|setup|bridge)\//,
  /mount\/client-files\/(read|parse|translate|restrictions)\.ts/,
  /mount\/listing\/index\.ts/,
  /core\/transports\/http\/index\.ts/,
  /core\/store\/postgres\.ts/,
  /node_modules\/(undici|cross-spawn|ajv|jose|hono|pg|js-yaml|jsonc-parser|@modelcontextprotocol\/client)\//,
];

test('a lazy start loads no transport, OAuth, client file or validator, and does not run the rules again', async () => {
  const server = notesServer();
  const limits = { joinMs: 30_000, loadMs: 30_000 };
  const config = { plugins: [], store: server.store, limits, mcpServers: { notes: server.entry } };
  server.write('flowforge.config.json', JSON.stringify(config));
  const isUnused = (file: string) => UNUSED.some((pattern) => pattern.test(file));

  const first = await serve(server.folder);
  expect(first.loaded.filter(isUnused)).toContainEqual(expect.stringContaining('transports/stdio.ts'));
  expect(first.called).toContain('injectionsIn');

  const second = await serve(server.folder);
  expect(second.loaded.filter(isUnused)).toEqual([]);
  expect(second.called).not.toContain('injectionsIn');
  expect(server.starts()).toHaveLength(1);
});
