import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { Server } from '../cluster/servers.js';
import { freePort } from '../support/auth/sockets.js';
import { BIN, ROOT } from '../support/process.js';
import { createPostgres, type Postgres } from './postgres.js';

const KEYS = {
  SUPPORT_KEY: 'the-key-of-the-support-team',
  FINANCE_KEY: 'the-key-of-the-finance-team',
  METRICS_KEY: 'the-key-of-the-metrics-scraper',
};
export const SUPPORT = { 'X-API-Key': KEYS.SUPPORT_KEY };
export const FINANCE = { 'X-API-Key': KEYS.FINANCE_KEY };
export const SCRAPER = { 'X-API-Key': KEYS.METRICS_KEY };

/** A copy of examples/company that a test may edit, with the database and the API that it needs. */
export class Company {
  private constructor(
    readonly folder: string,
    readonly env: Readonly<Record<string, string>>,
    readonly database: Postgres,
    readonly shipping: Server,
  ) {}

  /** The API is running, and the database is not. */
  static async create(): Promise<Company> {
    const folder = mkdtempSync(join(tmpdir(), 'flowforge-company-'));
    cpSync(join(ROOT, 'examples/company'), folder, { recursive: true });
    symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
    const database = await createPostgres(readFileSync(join(folder, 'schema.sql'), 'utf8'));
    const env = {
      ...KEYS,
      DATABASE_URL: database.url,
      SHIPPING_URL: `http://127.0.0.1:${await freePort()}`,
      SHIPPING_TOKEN: 'the-token-of-the-shipping-api',
    };
    const shipping = new Server(process.execPath, [join(folder, 'shipping/server.js')], 'is at', { env });
    return new Company(folder, env, database, await shipping.start());
  }

  /** Not started yet. Its audit trail is named after its port. */
  host(config: string, port: number, env: Record<string, string> = {}): Server {
    const args = [BIN, 'serve', '--config', join(this.folder, config), '--port', `${port}`];
    return new Server(process.execPath, args, '"listening"', {
      env: { ...this.env, AUDIT_FILE: `${port}.jsonl`, ...env },
    });
  }

  trail(name: number | string): Record<string, unknown>[] {
    const file = join(this.folder, `${name}.jsonl`);
    const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  }

  /** Gives the function that undoes it. */
  edit(name: string, old: string | RegExp, replacement: string): () => void {
    const file = join(this.folder, name);
    const text = readFileSync(file, 'utf8');
    expect(text).toMatch(old);
    writeFileSync(file, text.replace(old, replacement));
    return () => writeFileSync(file, text);
  }

  async remove(): Promise<void> {
    await Promise.all([this.shipping.stop(), this.database.remove()]);
    rmSync(this.folder, { recursive: true });
  }
}

/** Sends SIGHUP, and gives the log's word on it. */
export function reload(host: Server): Promise<string> {
  const from = host.output.length;
  host.signal('SIGHUP');
  return vi.waitUntil(
    () => /"msg":"((?:not )?reloaded.*)"/.exec(host.output.slice(from))?.[1],
    30_000,
  ) as Promise<string>;
}
