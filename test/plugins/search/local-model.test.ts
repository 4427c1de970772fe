// The process of a local model, with a stand-in for the library. test/embeddings has the real one.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { connectSecond } from '../../support/clients.js';
import { Cli, project, ROOT, run, serveHttp, writeFiles } from '../../support/process.js';

const LIBRARY = {
  'node_modules/@huggingface/transformers/index.js': `
    exports.env = {};
    exports.pipeline = async (task, model, { dtype }) => {
      console.log('Noise on stdout');
      if (dtype === 'q8') throw Object.assign(new Error('No such file'), { name: 'ModelFileNotFoundError' });
      const { pid, env: { ORT_DISABLE_TELEMETRY } } = process;
      require('fs').writeFileSync('started.json', JSON.stringify({ pid, model, ORT_DISABLE_TELEMETRY, ...exports.env }));
      return async (text) => ({ data: /price|dear/.test(text) ? [1, 0] : [0, 1] });
    };`,
};
const READY = /search by meaning is ready/;

function shop(embeddings: unknown, files: Record<string, string> = {}) {
  const config = { plugins: [join(ROOT, 'test/support/shop.ts')], search: { embeddings }, store: ':memory:' };
  const cwd = project({ '.flowforgerc.json': JSON.stringify(config), ...files });
  return { cwd, started: () => JSON.parse(readFileSync(join(cwd, 'started.json'), 'utf8')) };
}

async function finderAt(url: string) {
  const client = await connectSecond(url);
  await client.listTools();
  return async (query: string) => {
    const { structuredContent } = await client.callTool({ name: 'find_tools', arguments: { query } });
    return (structuredContent as { tools: { name: string }[] }).tools[0]?.name;
  };
}

/** An orphan may stay a zombie, where nothing reaps it. */
function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return !(existsSync('/proc') && /\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8')));
  } catch {
    return false;
  }
}

test('words serve until the library is installed, and the model outlives its own crash but not the host', async () => {
  const { cwd, started } = shop(true);
  const host = await serveHttp([], { cwd });
  await host.logged(/npm install @huggingface\/transformers/);
  const first = await finderAt(host.url);
  expect([await first('price'), await first('dear')]).toEqual(['shop_get_price', undefined]);

  writeFiles(cwd, LIBRARY);
  await host.logged(READY);
  expect(await first('dear')).toBe('shop_get_price');
  expect(started()).toMatchObject({
    model: 'Xenova/all-MiniLM-L6-v2',
    cacheDir: expect.stringMatching(/flowforge-mcp.*models$/),
    ORT_DISABLE_TELEMETRY: '1',
  });

  const { pid } = started();
  process.kill(pid, 'SIGKILL');
  await vi.waitFor(() => expect(isRunning(pid)).toBe(false), 20_000);
  await vi.waitFor(async () => expect(await first('dear')).toBe('shop_get_price'), 20_000);

  host.child.kill('SIGKILL');
  await vi.waitFor(() => expect(isRunning(started().pid)).toBe(false), 20_000);
});

test("on stdio, a folder's model writes nothing to stdout, and the host ends with its input", async () => {
  const { cwd, started } = shop(
    { model: 'models/small' },
    { ...LIBRARY, 'models/small/onnx/model.onnx': '' },
  );
  const host = new Cli(['serve'], { cwd });
  await vi.waitFor(started, 25_000);
  expect(started()).toMatchObject({ model: join(cwd, 'models/small'), allowRemoteModels: false });
  host.child.stdin.end();
  expect(await host.exited).toBe(0);
  expect(host.stdout).toBe('');
});

test('a missing folder is named', async () => {
  const host = new Cli(['serve'], shop({ model: './nowhere' }, LIBRARY));
  await host.logged(/nowhere is not a model's folder/);
});

test.each(['check', 'list'])('%s starts no model', async (command) => {
  const { status, stderr } = await run([command], shop(true));
  expect(status).toBe(0);
  // A start would find that the library is missing.
  expect(stderr).not.toContain('npm install');
});
