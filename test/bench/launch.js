import { spawn } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const PEERS = ['sdk', 'fastmcp', 'tmcp', 'mcp-nest'];
export const GATEWAYS = ['mcp-proxy', 'supergateway'];
export const SERVERS = ['host', ...PEERS, 'floor', ...GATEWAYS];

export const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
export const CLI = pathOf('../../dist/core/cli/main.js');

const PROBE = new URL('servers/probe.js', import.meta.url).href;
const running = new Set();

process.on('exit', () => {
  for (const server of running) server.kill();
});
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

/**
 * One server in a process of its own, with its log going to a file. For this host, `config` adds to the
 * defaults, and `cache` is its cache folder, which is otherwise empty. For a peer, `script` replaces its file.
 */
export class ServerProcess {
  #folder = mkdtempSync(join(tmpdir(), 'flowforge-bench-'));
  #log = join(this.#folder, 'log');
  #waiting = new Map();
  #asked = 0;

  constructor({ server, transport = 'http', tools = 60, config, script, cache = this.#folder }) {
    this.transport = transport;
    const command =
      server === 'host' ? [CLI, ...this.#serve(config)] : [script ?? pathOf(`servers/${server}.js`)];
    const log = openSync(this.#log, 'a');
    this.started = performance.now();
    this.child = spawn(process.execPath, ['--expose-gc', '--import', PROBE, ...command], {
      cwd: this.#folder,
      // Nothing else is inherited, so that no variable of the shell's changes a server's defaults.
      env: {
        NODE_ENV: 'production',
        BENCH_TOOLS: String(tools),
        BENCH_TRANSPORT: transport,
        XDG_CACHE_HOME: cache,
      },
      stdio: transport === 'stdio' ? ['pipe', 'pipe', log, 'ipc'] : ['ignore', log, log, 'ipc'],
    });
    this.child.setMaxListeners(0);
    closeSync(log);
    running.add(this);
    this.exited = new Promise((resolve) => this.child.once('exit', resolve));
    this.port = new Promise((resolve) => {
      this.child.on('message', ({ port, id, value }) =>
        port ? resolve(port) : this.#waiting.get(id)(value),
      );
    });
  }

  /** Runs one of the commands of servers/probe.js. */
  ask(command, argument) {
    const id = ++this.#asked;
    const answer = new Promise((resolve) => this.#waiting.set(id, resolve));
    this.child.send({ id, command, argument }, () => {});
    return this.watch(30_000, answer);
  }

  /** Waits for `work`, unless the server ends or the time runs out first. */
  watch(ms, work) {
    const { child } = this;
    return new Promise((resolve, reject) => {
      const settle = (how) => (value) => {
        clearTimeout(timer);
        child.off('exit', onExit);
        how(value);
      };
      const fail = (message) => settle(reject)(new Error(message));
      const onExit = () => {
        const lastWords = running.has(this) ? this.log().trim().slice(-400) : '';
        fail(`ended with ${child.exitCode ?? child.signalCode}: ${lastWords}`);
      };
      const timer = setTimeout(fail, ms, `no answer in ${Math.round(ms / 1000)} s`);
      work.then(settle(resolve), settle(reject));
      if ((child.exitCode ?? child.signalCode) === null) child.once('exit', onExit);
      else onExit();
    });
  }

  log() {
    return readFileSync(this.#log, 'utf8');
  }

  kill() {
    running.delete(this);
    this.child.kill('SIGKILL');
    rmSync(this.#folder, { recursive: true, force: true });
  }

  async stop() {
    this.kill();
    await this.exited;
  }

  #serve(config) {
    const file = join(this.#folder, 'flowforge.config.json');
    writeFileSync(file, JSON.stringify({ plugins: [pathOf('servers/plugin.js')], ...config }));
    return ['serve', '--config', file, '--transport', this.transport, '--port', '0'];
  }
}
