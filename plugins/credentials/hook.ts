// Answers the host's requests for a caller's credential, and sends a caller who lacks one to the page that adds it.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Context,
  type CredentialRequest,
  Hook,
  inject,
  Setup,
  SingleFlight,
  ToolError,
} from 'flowforge-mcp';
import { idOf } from './ids.js';
import { Links } from './links.js';
import { Connections } from './oauth/connections.js';
import { Exchange } from './oauth/exchange.js';
import { Vault } from './vault.js';

/** Well within the minute after which most clients give up on a request. */
const WAIT_MS = 30_000;
const POLL_MS = 250;

@Hook('credential')
export class ProvideCredential {
  /** A call that lacks several credentials of one plugin asks once. */
  private readonly questions = new WeakMap<Context, SingleFlight<boolean>>();

  constructor(
    @inject(Vault) private readonly vault: Vault,
    @inject(Connections) private readonly connections: Connections,
    @inject(Exchange) private readonly exchange: Exchange,
    @inject(Links) private readonly links: Links,
    @inject(Setup) private readonly setup: Setup,
  ) {}

  async run(request: CredentialRequest): Promise<string> {
    const { need, ctx, refused } = request;
    if (need.kind === 'oauth' && need.target.mode === 'exchange') return this.exchange.token(request, need);
    const value =
      (await this.find(request)) ?? (ctx && (await this.ask(ctx, need.plugin)) && (await this.find(request)));
    if (value) return value;
    const lack =
      need.kind === 'secret'
        ? `the user's own ${need.name}`
        : `the user to ${refused?.scope ? 'allow it more access' : 'connect their account'}`;
    // The link comes early, since a script's report quotes only the start of an error.
    throw new ToolError(
      `Open ${this.links.connect(request, need.plugin)} to go on: ${need.plugin} needs ${lack}, so this call was not run. ` +
        'Show the user that link, and call again once they have followed it. Do not ask them for a secret yourself.',
    );
  }

  private async find(request: CredentialRequest): Promise<string | undefined> {
    const { need, refused } = request;
    if (need.kind === 'oauth') {
      const connection = await this.connections.current(request, need, refused);
      if (connection) request.onGrant?.(connection.grantId);
      return connection?.tokens.access_token;
    }
    const record = await this.vault.get(request, idOf(need));
    return record?.kind === 'secret' ? record.value : undefined;
  }

  /** Whether the user has opened the link. A client says so at once, so this gives them time to finish. */
  private ask(ctx: Context, plugin: string): Promise<boolean> {
    const questions = this.questions.get(ctx) ?? new SingleFlight();
    this.questions.set(ctx, questions);
    return questions.run(plugin, async () => {
      const message = `Connect your own account to use ${plugin}.`;
      if (!(await ctx.elicitUrl(message, this.links.connect(ctx, plugin), { key: 'credentials' })))
        return false;
      const isDone = async () =>
        (await this.vault.itemsOf(ctx, plugin)).every(({ state }) => state === 'ready');
      const deadline = performance.now() + Math.min(WAIT_MS, this.setup.limits.callMs / 2);
      while (!(await isDone()) && performance.now() < deadline)
        await sleep(POLL_MS, undefined, { signal: ctx.signal });
      return true;
    });
  }
}
