// The `bridge` command: serves a host's HTTP endpoint on stdin and stdout.
import { setFlagsFromString } from 'node:v8';
import { Command, type CommandContext, inject, LOGGER, type Logger, Setup, Store } from 'flowforge-mcp';
import type { HostFlags } from './host.js';

const EXIT_MS = 1500;

@Command({
  name: 'bridge',
  description: 'Serve a running HTTP host on stdio, for a client that can only start commands.',
  args: { '<url>': "the host's endpoint. Its key is read from FLOWFORGE_MCP_KEY or FLOWFORGE_MCP_TOKEN" },
  flags: {
    '--key-header <name>': 'send FLOWFORGE_MCP_KEY in this header (default: as a bearer token)',
    '--header <line>...': '"Name: value"; may be repeated',
    '--forget': "sign out: delete the host's stored OAuth tokens, and exit",
  },
  example: 'bridge https://mcp.example.com/mcp',
})
export class Bridge {
  constructor(
    @inject(Setup) private readonly setup: Setup,
    @inject(Store) private readonly store: Store,
    @inject(LOGGER) private readonly log: Logger,
  ) {}

  async run({ input, stream, tell }: CommandContext<HostFlags & { forget?: boolean }>): Promise<void> {
    // Imported here, since --help loads this file too.
    const [{ RemoteHost }, { serveOnStdio }] = await Promise.all([import('./host.js'), import('./stdio.js')]);
    const { setup, store, log } = this;
    const host = new RemoteHost(
      { ...input, urlName: 'The address' },
      { limits: setup.limits, userStore: store.user, log, tell },
    );
    if (input.forget) return host.signOut().then(() => tell(`Signed out of ${host.label}.`));
    // Optimizing undici's HTTP parser takes 35 MB, and one client's messages gain nothing by it.
    setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');
    const interrupt = new AbortController();
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.once(signal, () => interrupt.abort());
    await serveOnStdio(host, { stdin: process.stdin, stream, tell, interrupt });
    // Output that nobody reads would keep the process from exiting.
    setTimeout(() => process.exit(0), EXIT_MS).unref();
  }
}
