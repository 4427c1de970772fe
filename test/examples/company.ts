import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { Server } from '../cluster/servers.js';
import { freePort } from '../support/auth/sockets.js';
import { BIN, ROOT, run } from '../support/process.js';
import { type MockProvider, startIdentityProvider } from '../support/sign-in/identity-provider.js';
import { createPostgres, type Postgres } from './postgres.js';

const KEYS = {
  SUPPORT_KEY: 'the-key-of-the-support-team',
  FINANCE_KEY: 'the-key-of-the-finance-team',
  METRICS_KEY: 'the-key-of-the-metrics-scraper',
};
export const SUPPORT = { 'X-API-Key': KEYS.SUPPORT_KEY };
export const FINANCE = { 'X-API-Key': KEYS.FINANCE_KEY };
export const SCRAPER = { 'X-API-Key': KEYS.METRICS_KEY };

/** A copy of examples/company that a test may edit, with the database, the APIs and the identity provider that it needs. */
export class Company {
  private constructor(
    readonly folder: string,
    readonly env: Readonly<Record<string, string>>,
    readonly database: Postgres,
    private readonly apis: readonly Server[],
    private readonly provider: MockProvider,
  ) {}

  /** All but the database are running. */
  static async create(): Promise<Company> {
    const folder = mkdtempSync(join(tmpdir(), 'flowforge-company-'));
    cpSync(join(ROOT, 'examples/company'), folder, { recursive: true });
    symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
    const database = await createPostgres(readFileSync(join(folder, 'schema.sql'), 'utf8'));
    const provider = await startIdentityProvider();
    provider.users = {
      agent: { groups: ['support-team'] },
      lead: { groups: ['support-team', 'leads'] },
      accountant: { groups: ['finance-team'] },
    };
    const env = {
      OIDC_ISSUER: provider.issuer,
      OIDC_CLIENT_ID: provider.auth.clientId,
      OIDC_SECRET: provider.auth.clientSecret,
      HELPDESK_URL: `http://127.0.0.1:${await freePort()}`,
      ...KEYS,
      DATABASE_URL: database.url,
      SHIPPING_URL: `http://127.0.0.1:${await freePort()}`,
      SHIPPING_TOKEN: 'the-token-of-the-shipping-api',
    };
    const apis = ['shipping', 'helpdesk'].map((name) =>
      new Server(process.execPath, [join(folder, name, 'server.js')], 'is at', { env }).start(),
    );
    return new Company(folder, env, database, await Promise.all(apis), provider);
  }

  command(args: string[], env: Record<string, string> = {}) {
    return run(args, { cwd: this.folder, env: { ...this.env, ...env } });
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
    await Promise.all([...this.apis.map((api) => api.stop()), this.database.remove(), this.provider.close()]);
    rmSync(this.folder, { recursive: true });
  }
}

/** The id of the approval that a call waits for. */
export function approvalIn(result: { _meta?: Record<string, unknown> }): string {
  expect(result).toMatchObject({
    isError: true,
    _meta: { 'flowforge-mcp/approval': { id: expect.any(String) } },
  });
  return Object(result._meta)['flowforge-mcp/approval'].id;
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
