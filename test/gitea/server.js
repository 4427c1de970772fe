import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';

const PREFIX = process.env.GITEA_PREFIX ?? join(tmpdir(), 'flowforge-gitea');
const GITEA = join(PREFIX, 'bin/gitea');
const NOBODY = 65534;

export const PASSWORD = 'a-password-for-tests';

const settings = (port) => `[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[indexer]
ISSUE_INDEXER_TYPE = db
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
`;

/**
 * A fresh Gitea on loopback, with one user and a token of theirs.
 * @param {string[]} colleagues The names of further users. One named `root` is an administrator.
 * @param {string} more Further sections of app.ini.
 */
export async function startGitea(colleagues = [], more = '') {
  if (!existsSync(GITEA)) {
    throw new Error(`Install Gitea: micromamba create -y -p ${PREFIX} -c conda-forge gitea=1.25.5`);
  }
  const folder = mkdtempSync(join(tmpdir(), 'flowforge-gitea-work-'));
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  mkdirSync(join(folder, 'custom/conf'), { recursive: true });
  writeFileSync(join(folder, 'custom/conf/app.ini'), settings(port) + more);

  // Gitea refuses to run as root.
  const account = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  for (const path of account ? ['', 'custom', 'custom/conf', 'custom/conf/app.ini'] : []) {
    chownSync(join(folder, path), NOBODY, NOBODY);
  }
  const env = { HOME: folder, USER: 'gitea', PATH: join(PREFIX, 'bin') + delimiter + process.env.PATH };
  const options = { ...account, cwd: folder, env };
  const command = (line) => ['--work-path', folder, ...line.split(' ')];
  const gitea = async (line) => (await promisify(execFile)(GITEA, command(line), options)).stdout.trim();

  const user = 'tester';
  await gitea('migrate');
  for (const name of [user, ...colleagues]) {
    await gitea(
      `admin user create --username ${name} --password ${PASSWORD} --email ${name}@example.test --must-change-password=false${name === 'root' ? ' --admin' : ''}`,
    );
  }
  const token = await gitea(`admin user generate-access-token --username ${user} --scopes all --raw`);

  const child = spawn(GITEA, command('web'), { ...options, stdio: ['ignore', 'ignore', 'inherit'] });
  const exited = once(child, 'exit');
  process.once('exit', () => child.kill('SIGKILL'));
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/api/healthz`).catch(() => undefined))?.ok) {
    if ((child.exitCode ?? child.signalCode) !== null) throw new Error('Gitea exited while it was starting.');
    await setTimeout(100);
  }
  const stop = async () => {
    child.kill('SIGKILL');
    await exited;
    rmSync(folder, { recursive: true, force: true });
  };
  return { url, user, token, stop };
}
