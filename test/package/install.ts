import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { ROOT } from '../support/process.js';

export const SLOW = 600_000;

// What `npm test` and Vitest add would point a child at this checkout, and at its tsc and vitest.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(FLOWFORGE_|VITEST|NODE_ENV$|npm_(package|lifecycle|config_local_prefix))/.test(name),
);

export const USER_ENV = {
  ...Object.fromEntries(inherited),
  PATH: process.env.PATH?.split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
  NO_COLOR: '1',
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
};

export function emptyFolder() {
  return realpathSync(mkdtempSync(join(tmpdir(), 'flowforge-e2e-')));
}

/** Runs shell lines as a user would. Gives their stdout, or rejects with all that they printed. */
export async function sh(script: string, cwd: string) {
  const child = spawn('bash', ['-ec', script], { cwd, env: USER_ENV, stdio: ['ignore', 'pipe', 'pipe'] });
  let [stdout, stderr] = ['', ''];
  child.stdout.on('data', (text) => (stdout += text));
  child.stderr.on('data', (text) => (stderr += text));
  const [status] = await once(child, 'close');
  if (status !== 0) throw new Error(`${script}\nexited with ${status}:\n${stdout}${stderr}`);
  return stdout;
}

/** Packs the host, which the global set-up has built, into a folder. */
export async function packHost(folder: string) {
  await sh(`npm pack --ignore-scripts --silent --pack-destination "${folder}"`, ROOT);
  return join(folder, String(readdirSync(folder).find((name) => /^flowforge-mcp-.*\.tgz$/.test(name))));
}
