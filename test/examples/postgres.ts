// A PostgreSQL server of the test's own.
import { execFileSync } from 'node:child_process';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import pg from 'pg';
import { Server } from '../cluster/servers.js';
import { freePort } from '../support/auth/sockets.js';

const DEBIAN = '/usr/lib/postgresql';
const NOBODY = 65_534;

export interface Postgres {
  readonly url: string;
  start(): Promise<unknown>;
  /** Ends its connections, as an outage would. */
  stop(): Promise<unknown>;
  query(sql: string): Promise<Record<string, unknown>[]>;
  remove(): Promise<void>;
}

/** A new database that `sql` has filled, on a free loopback port. Not started yet. */
export async function createPostgres(sql: string): Promise<Postgres> {
  const programs = programFolder();
  const data = mkdtempSync(join(tmpdir(), 'flowforge-postgres-'));
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) chownSync(data, user.uid, user.gid);
  const run = (program: string, args: string[], input?: string) =>
    execFileSync(join(programs, program), args, { ...user, cwd: data, input, stdio: 'pipe' });
  run('initdb', ['-D', data, '--username=shop', '--auth=trust', '--no-locale', '--no-sync']);
  run('postgres', ['--single', '-j', '-F', '-D', data, '-c', 'exit_on_error=on', 'postgres'], sql);

  const port = await freePort();
  const args = ['-D', data, '-F', '-h', '127.0.0.1', '-p', `${port}`, '-k', ''];
  const server = new Server(join(programs, 'postgres'), args, 'ready to accept connections', user);
  const url = `postgres://shop@127.0.0.1:${port}/postgres`;
  const stop = () => server.stop('SIGINT');
  return {
    url,
    start: () => server.start(),
    stop,
    async query(text) {
      const client = new pg.Client(url);
      await client.connect();
      return (await client.query(text).finally(() => client.end())).rows;
    },
    async remove() {
      await stop();
      rmSync(data, { recursive: true });
    },
  };
}

/** Debian keeps the server's programs off the PATH. */
function programFolder(): string {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((name) => join(DEBIAN, name, 'bin')) : [];
  const folder = [...versions, ...(process.env.PATH ?? '').split(delimiter)].find((candidate) =>
    existsSync(join(candidate, 'initdb')),
  );
  if (!folder) throw new Error('PostgreSQL was not found. Install it: apt-get install postgresql');
  return folder;
}
