// A real Keycloak on loopback, with one realm, and the parts of its admin API that the tests use.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { vi } from 'vitest';
import { PASSWORD } from '../gitea/server.js';
import { freePort } from '../support/auth/sockets.js';
import type { Message } from '../support/clients.js';

const PREFIX = process.env.KEYCLOAK_PREFIX ?? join(tmpdir(), 'flowforge-keycloak');
const ADMIN = { client_id: 'admin', client_secret: PASSWORD };

export class Keycloak {
  readonly issuer: string;
  private users = 0;

  private constructor(
    private readonly url: string,
    readonly stop: () => Promise<void>,
  ) {
    this.issuer = `${url}/realms/company`;
  }

  static async start(): Promise<Keycloak> {
    const script = join(PREFIX, 'bin/kc.sh');
    if (!existsSync(script)) throw new Error('Install Keycloak: .ci/install-keycloak');
    const home = mkdtempSync(join(tmpdir(), 'flowforge-keycloak-work-'));
    mkdirSync(join(home, 'conf'));
    symlinkSync(join(PREFIX, 'lib'), join(home, 'lib'));
    const port = await freePort();
    const url = `http://127.0.0.1:${port}`;
    // With a local cache it has no cluster port, and without health checks and metrics no management port.
    const flags = `--optimized --cache=local --http-enabled=true --http-host=127.0.0.1 --http-port=${port} --hostname=${url} --truststore-kubernetes-enabled=false`;
    const child = spawn(script, [`-Dkc.home.dir=${home}`, 'start', ...flags.split(' ')], {
      cwd: home,
      // The script stays as Java's parent, so the two are ended as a group.
      detached: true,
      env: {
        PATH: process.env.PATH,
        JAVA_HOME: process.env.JAVA_HOME,
        JAVA_OPTS: `-Xmx768m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.io.tmpdir=${home}`,
        DBUS_SYSTEM_BUS_ADDRESS: `unix:path=${home}/no-bus`,
        KC_BOOTSTRAP_ADMIN_CLIENT_ID: ADMIN.client_id,
        KC_BOOTSTRAP_ADMIN_CLIENT_SECRET: ADMIN.client_secret,
      },
    });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
    const closed = once(child, 'close');
    const isRunning = () => (child.exitCode ?? child.signalCode) === null;
    const kill = () => void (child.pid && isRunning() && process.kill(-child.pid, 'SIGKILL'));
    process.once('exit', kill);
    const keycloak = new Keycloak(url, async () => {
      kill();
      await closed;
      rmSync(home, { recursive: true, force: true });
    });
    try {
      await vi.waitUntil(() => output.includes('Listening on') || !isRunning(), 240_000);
      await keycloak.send('POST', '', { realm: 'company', enabled: true });
      return keycloak;
    } catch (cause) {
      await keycloak.stop();
      throw new Error(`Keycloak did not start:\n${output}`, { cause });
    }
  }

  /** `path` is below the realm's. */
  async admin(method: string, path: string, body?: object): Promise<Message> {
    const text = await (await this.send(method, `/company${path}`, body)).text();
    return text && JSON.parse(text);
  }

  /** Gives the ID of what it has made. */
  async create(path: string, body: object): Promise<string> {
    const { headers } = await this.send('POST', `/company${path}`, body);
    return headers.get('location')?.split('/').at(-1) ?? '';
  }

  async addUser(...groups: string[]): Promise<{ id: string; username: string; email: string }> {
    const username = `user-${++this.users}`;
    const user = { username, email: `${username}@example.test`, firstName: 'Test', lastName: username };
    const credentials = [{ type: 'password', value: PASSWORD }];
    const id = await this.create('/users', {
      ...user,
      emailVerified: true,
      enabled: true,
      groups,
      credentials,
    });
    return { id, ...user };
  }

  private async send(method: string, path: string, body?: object): Promise<Response> {
    const login = await fetch(`${this.url}/realms/master/protocol/openid-connect/token`, {
      method: 'POST',
      body: new URLSearchParams({ grant_type: 'client_credentials', ...ADMIN }),
    });
    const { access_token } = (await login.json()) as Message;
    const response = await fetch(`${this.url}/admin/realms${path}`, {
      method,
      headers: { authorization: `Bearer ${access_token}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return response;
  }
}
