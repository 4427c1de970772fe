// The built command as a child process, with a config from docs/identity-providers.md.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { dump, load } from 'js-yaml';
import { expect } from 'vitest';
import { Server } from '../cluster/servers.js';
import type { Message } from '../support/clients.js';
import { BIN, NODE_FLAGS, ROOT, run } from '../support/process.js';

const GUIDE = readFileSync(join(ROOT, 'docs/identity-providers.md'), 'utf8');

/** The blocks under a heading of the guide, with only their addresses changed. */
export function recipe(heading: string, addresses: Record<string, string>): Message[] {
  const section = GUIDE.split(/^#+ /m).find((text) => text.startsWith(`${heading}\n`)) ?? '';
  return [...section.matchAll(/^```(?:yaml|json)\n(.*?)^```/gms)].map(([, block = '']) => {
    const local = block.replace(/https:\/\/[\w.]+/g, (origin) => {
      // An address that the guide has gained must not be dialled from here.
      expect(Object.keys(addresses)).toContain(origin);
      return addresses[origin] ?? '';
    });
    return load(local) as Message;
  });
}

export class Host {
  /** The endpoint at its own port. */
  readonly url: string;
  private readonly folder = mkdtempSync(join(tmpdir(), 'flowforge-identity-'));
  private readonly file = join(this.folder, 'config.yaml');
  private readonly server: Server;
  private earlierOutput = '';

  /** `baseUrl` is the public one. Name it `localhost`, so that to a browser the provider is another site. */
  constructor(
    port: number,
    baseUrl: string,
    config: Message,
    private readonly env: Record<string, string>,
  ) {
    this.url = `http://127.0.0.1:${port}/mcp`;
    const [common] = recipe('Identity providers', { 'https://mcp.example.com': baseUrl });
    const settings = {
      plugins: [join(ROOT, 'test/identity/plugin.ts')],
      log: { level: 'trace' },
      audit: { to: 'audit.jsonl', arguments: true },
      limits: { shutdownMs: 200 },
      ...common,
      ...config,
      http: { host: '127.0.0.1', port, ...common?.http, ...config.http },
    };
    writeFileSync(this.file, dump(settings));
    const args = [...NODE_FLAGS, BIN, 'serve', '--config', this.file];
    this.server = new Server(process.execPath, args, '"listening"', { env });
  }

  async start(): Promise<this> {
    this.earlierOutput += this.server.output;
    await this.server.start();
    return this;
  }

  async stop(signal?: NodeJS.Signals): Promise<void> {
    await this.server.stop(signal);
  }

  async remove(): Promise<void> {
    await this.stop('SIGKILL');
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Runs a command beside the server, and gives what it has printed. */
  async command(...args: string[]): Promise<string> {
    const { status, stdout, stderr } = await run([...args, '--config', this.file], { env: this.env });
    expect(status, stderr).toBe(0);
    return stdout.trim();
  }

  get log(): string {
    return this.earlierOutput + this.server.output;
  }

  get audit(): Message[] {
    return this.read('audit.jsonl')
      .split('\n')
      .flatMap((line) => (line ? JSON.parse(line) : []));
  }

  /** All that it has written: its log, its audit trail, and a SQLite store's bytes. */
  get written(): string {
    return this.log + this.read('audit.jsonl') + this.read('store.db');
  }

  private read(name: string): string {
    const path = join(this.folder, name);
    return existsSync(path) ? readFileSync(path, 'latin1') : '';
  }
}

/** The secrets that are in a text, as they are or as PostgreSQL shows bytes. */
export function leaked(secrets: string[], text: string): string[] {
  return secrets.filter(
    (secret) => text.includes(secret) || text.includes(Buffer.from(secret).toString('hex')),
  );
}
