// Gives the suite an empty cache, so that its first starts are real downloads, and keeps uv from fetching a Python.
import { spawnSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export default function setup(): () => Promise<void> {
  if (spawnSync('uvx', ['--version']).error)
    throw new Error('test:python needs uvx on the PATH. Install uv.');
  const folder = mkdtempSync(join(tmpdir(), 'flowforge-uv-'));
  // No entry names these: they reach uvx from the host's environment, as a company's settings would.
  Object.assign(process.env, {
    UV_CACHE_DIR: join(folder, 'cache'),
    UV_TOOL_DIR: join(folder, 'tools'),
    UV_PYTHON_DOWNLOADS: 'never',
  });
  return () => rm(folder, { recursive: true, force: true });
}
