import { spawnSync } from 'node:child_process';
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { toolFile } from '../loader/project.js';
import { BIN, project, run, writeFiles } from '../support/process.js';
import { runInProcess } from './in-process.js';

/** Past 512 bytes a write is cut short and the next one fails, as on a full disk. */
const runWithoutRoom = (cwd: string, ...args: string[]) =>
  spawnSync('sh', ['-c', 'ulimit -f 1; exec "$@"', 'sh', process.execPath, BIN, ...args], {
    cwd,
    encoding: 'utf8',
  });

describe.skipIf(process.platform === 'win32')('a short write', () => {
  const config = (more = {}) => ({
    'flowforge.config.json': JSON.stringify({ plugins: ['./plugins/*'], ...more }),
    'plugins/probe.ts': toolFile('probe'),
  });

  test.each([
    ['flowforge.lock.json', ['lock']],
    ['base.json', ['check', '--baseline', 'base.json', '--update-baseline']],
  ])('leaves %s as it was', async (name, args) => {
    const cwd = project(config({ rules: { 'similar-tools': 'warn' } }));
    await runInProcess(args, { cwd });
    const before = readFileSync(join(cwd, name), 'utf8');
    for (const letter of 'abcdefgh')
      writeFiles(cwd, { [`plugins/${letter}.ts`]: toolFile(`probe_${letter}`) });
    expect(runWithoutRoom(cwd, ...args)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('EFBIG'),
    });
    expect(readFileSync(join(cwd, name), 'utf8')).toBe(before);
    expect(readdirSync(cwd).filter((file) => file.startsWith(name))).toEqual([name]);
  });

  test('leaves no part of an audit line, and a torn line spoils no later one', async () => {
    const filler = `${'x'.repeat(499)}\n`;
    const cwd = project({ ...config({ audit: { to: 'audit' } }), audit: filler });
    const file = join(cwd, 'audit');
    expect(runWithoutRoom(cwd, 'call', 'probe').stderr).toContain('an audit line could not be written');
    expect(readFileSync(file, 'utf8')).toBe(filler);

    appendFileSync(file, '{"time":');
    await run(['call', 'probe'], { cwd });
    expect(JSON.parse(readFileSync(file, 'utf8').split('\n')[2])).toMatchObject({ tool: 'probe' });
  });
});
