// The `console` command.
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Command,
  type CommandContext,
  HostControl,
  inject,
  LOGGER,
  type Logger,
  openBrowser,
  printable,
  Setup,
  Store,
  ToolError,
  usageError,
} from 'flowforge-mcp';
import { LINK_MINUTES, Links } from '../session/links.js';
import { ADDRESS, type Address } from './address.js';
import { ChildHost } from './child-host.js';
import type { Host, Hosts } from './hosts-types.js';

const ANSWER_MS = 15_000;
const POLL_MS = 100;

type Context = CommandContext<{ readonly port?: string; readonly open?: boolean }>;

@Command({
  name: 'console',
  description: 'Open the console for a host that runs on stdio, or print where an HTTP host has it.',
  flags: {
    '--port <number>': 'The loopback port that a stdio host opens. Default: any free one.',
    '--no-open': 'Only print the link.',
  },
  example: 'console --config flowforge.config.yaml',
})
export class OpenConsole {
  constructor(
    @inject('history:hosts') private readonly hosts: Hosts,
    @inject(Links) private readonly links: Links,
    @inject(HostControl) private readonly control: HostControl,
    @inject(Setup) private readonly setup: Setup,
    @inject(Store) private readonly store: Store,
    @inject(LOGGER) private readonly log: Logger,
  ) {}

  async run(ctx: Context): Promise<number> {
    const { port = '0' } = ctx.input;
    if (!/^\d{1,5}$/.test(port) || Number(port) > 65_535)
      throw usageError('--port takes a number from 0 to 65535.');
    if (!this.store.location)
      throw usageError(
        "The store is in memory, so no host can be reached through it. Set `store` to a file's path.",
      );
    const running = await this.hosts.find();
    const [host, ...others] = this.withConsole(running);
    if (!host) return this.serve(ctx, running);
    if (others.length > 0) ctx.tell(`${others.length + 1} hosts have the console. Using pid ${host.pid}.`);
    await this.open(host, ctx);
    return 0;
  }

  /** The hosts whose console a browser here can reach: those of this config first, and then the newest. */
  private withConsole(hosts: readonly Host[]): Host[] {
    return hosts
      .filter((host) => this.hasConsole(host))
      .filter((host) => host.transport === 'http' || host.hostname === hostname())
      .reverse()
      .sort((a, b) => Number(b.hasSameConfig) - Number(a.hasSameConfig));
  }

  private hasConsole({ sources }: Host): boolean {
    return sources.some(({ name, state }) => name === this.setup.name && state !== 'rejected');
  }

  private async serve(ctx: Context, running: readonly Host[]): Promise<number> {
    for (const { name, pid, hostname } of running.filter((one) => one.hasSameConfig && !this.hasConsole(one)))
      ctx.tell(
        `${printable(`${name} (pid ${pid} on ${hostname})`)} runs without the console. To open it there, set \`console: true\` in its config and run \`flowforge-mcp reload\`.`,
      );
    ctx.tell("No running host has the console, so this starts one, with the config's servers.");
    const child = new ChildHost(this.control.configFile, this.log);
    try {
      const host = await this.started(child);
      if (host) {
        await this.open(host, ctx);
        ctx.tell('Press Ctrl-C to stop.');
      }
    } catch (error) {
      const isInterrupted = child.isStopping;
      child.stop();
      await child.exited;
      if (!isInterrupted) throw error;
    }
    return child.exited;
  }

  /** `undefined` if it ends first, as after a mistake in the config, which it has told of itself. */
  private async started(child: ChildHost): Promise<Host | undefined> {
    while ((await Promise.race([child.exited, sleep(POLL_MS)])) === undefined) {
      const host = this.withConsole(await this.hosts.running()).find(
        (one) => one.pid === child.pid && one.transport === 'stdio',
      );
      if (host) return host;
    }
    return undefined;
  }

  private async open(host: Host, { input, user, audit, print, tell }: Context): Promise<void> {
    const port = input.port === undefined ? undefined : Number(input.port);
    if (port !== undefined && host.transport === 'http') tell('Ignoring --port: the host serves over HTTP.');
    const [answer] = await this.hosts.ask([host], ADDRESS, { port }, ANSWER_MS);
    if (!answer?.value)
      throw new ToolError(`The host with pid ${host.pid} opened no console. ${answer?.error}`);
    const { baseUrl, needsLink } = answer.value as Address;
    const newAddress = async () => (needsLink ? this.links.create(baseUrl, user) : `${baseUrl}/console`);
    const address = await newAddress();
    if (needsLink) audit({ action: 'link', url: `${baseUrl}/console` });
    tell(needsLink ? `This link works once, within ${LINK_MINUTES} minutes:` : 'Sign in at:');
    print(address);
    // With a link of its own, so that the printed one still works if the wrong browser opens.
    if (input.open !== false && process.stdout.isTTY) openBrowser(await newAddress());
  }
}
