import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { Certificates } from '../support/auth/certificates.js';
import { fetchTrusting } from '../support/auth/https.js';
import { AUDIENCE, SECRET } from '../support/auth/issuer.js';
import { freePort } from '../support/auth/sockets.js';
import { BIN, ROOT } from '../support/process.js';
import { redisServer, Server } from './servers.js';

export const CALLS_PER_MINUTE = 100;

export interface Deployment {
  /** The MCP endpoint, at nginx. Each response has `X-Replica`: the addresses that nginx tried. */
  url: string;
  ca: string;
  redis: Server;
  replicas: Server[];
  /** The replicas' own. */
  ports: number[];
  stop(): Promise<void>;
}

/** What a replica is told. `url` is the endpoint at nginx. */
interface Place {
  port: number;
  url: string;
  redisUrl: string;
  files: Certificates;
}

/** nginx as docs/deployment.md sets it up, in front of two stateless replicas and Redis. */
export async function deploy(replicaAt = pluginReplica): Promise<Deployment> {
  const files = new Certificates();
  const { redis, redisUrl } = await redisServer();
  const [front, one, other] = [await freePort(), await freePort(), await freePort()];
  const url = `https://127.0.0.1:${front}/mcp`;

  const replicas = [one, other].map((port) => replicaAt({ port, url, redisUrl, files }));

  const site = documentedSite({
    'listen 443': `listen 127.0.0.1:${front}`,
    '10.0.0.11:8080': `127.0.0.1:${one}`,
    '10.0.0.12:8080': `127.0.0.1:${other}`,
    '/etc/ssl/mcp/fullchain.pem': 'ec-chain.crt',
    '/etc/ssl/mcp/key.pem': 'ec.key',
  });
  const nginxArgs = ['-p', files.dir, '-e', 'stderr', '-c', files.write('nginx.conf', standalone(site))];
  const nginx = new Server('nginx', nginxArgs, 'start worker process');

  const servers = [redis, ...replicas, nginx];
  async function stop(): Promise<void> {
    for (const server of servers.toReversed()) await server.stop();
    files.remove();
  }
  try {
    for (const server of servers) await server.start();
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, ca: files.text('root.crt'), redis, replicas, ports: [one, other], stop };
}

function pluginReplica({ port, url, redisUrl, files }: Place): Server {
  const config = files.write(
    'flowforge.config.json',
    JSON.stringify({
      plugins: [join(ROOT, 'test/cluster/replica-plugin.ts')],
      transport: 'http',
      http: { stateless: true, publicUrl: url },
      auth: { type: 'jwt', secret: SECRET, audience: AUDIENCE },
      limits: { callsPerMinute: CALLS_PER_MINUTE },
      cluster: { secret: `${SECRET}, for the cluster`, redisUrl },
    }),
  );
  return new Server(process.execPath, [BIN, 'serve', '--config', config, '--port', `${port}`], '"listening"');
}

/** A `fetch` to nginx that notes which replica gave each response. */
export function tracked({ ca }: Deployment): { send: typeof fetch; servedBy: string[] } {
  const servedBy: string[] = [];
  const send: typeof fetch = async (url, init) => {
    const response = await fetchTrusting(ca)(url, init);
    servedBy.push(response.headers.get('x-replica')?.split(', ').at(-1) ?? 'nginx');
    return response;
  };
  return { send, servedBy };
}

/** The nginx block of the docs, with only its addresses and paths changed. */
function documentedSite(changes: Record<string, string>): string {
  let site = /```nginx\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/deployment.md'), 'utf8'))?.[1] ?? '';
  for (const [documented, local] of Object.entries(changes)) {
    expect(site).toContain(documented);
    site = site.replace(documented, local);
  }
  // An address that the docs gained must not be dialled from here.
  for (const [, address] of site.matchAll(/^\s*(?:server|listen) ([^{\s]+)/gm)) {
    expect(address).toMatch(/^127\.0\.0\.1:/);
  }
  return site;
}

/** What a distribution's nginx.conf would put around a site, writing only under the prefix. */
export function standalone(site: string): string {
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
  return `
    daemon off;
    pid nginx.pid;
    error_log stderr notice;
    events {}
    http {
      access_log off;
      ${temporary.map((name) => `${name}_temp_path ${name};`).join(' ')}
      add_header X-Replica $upstream_addr always;
      ${site}
    }`;
}
