// A bridge's OAuth tokens: those that are stored, or else those of a sign-in through the browser.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Challenge,
  isRunning,
  type KeyValues,
  type Logger,
  newHolder,
  openBrowser,
  SingleFlight,
} from 'flowforge-mcp';
import { messageOf, NoAnswer } from '../no-answer.js';
import { credentialsFor } from '../oauth/credentials.js';
import type { SignInStore } from '../oauth/sign-in-store.js';
import type { TokenSource } from '../oauth/token-source.js';
import type { RemoteServer } from '../transports/remote-server.js';

/** A little longer than a sign-in may take. */
const LEASE_MS = 360_000;
const POLL_MS = 250;

/** The host refused a request for want of a token, and only a person can get one. */
export class SignInNeeded extends NoAnswer {
  constructor() {
    super('unreachable', 'it wants a sign-in (HTTP 401)', { status: 401 });
  }
}

export class BrowserSignIn implements TokenSource {
  hasTokens = false;
  private readonly stored: TokenSource;
  private readonly running = new SingleFlight<void>();

  constructor(
    private readonly host: RemoteServer,
    private readonly signIns: SignInStore,
    private readonly userStore: KeyValues,
    log: Logger,
    private readonly tell: (text: string) => void,
  ) {
    const advice = 'If that lasts, sign out with: flowforge-mcp bridge URL --forget';
    this.stored = credentialsFor({ ...host.upstream, loginAdvice: advice }, host.url, userStore, log);
  }

  async current(): Promise<string | undefined> {
    // Without a token the host answers 401, and `renew` then says what is wrong.
    const token = await this.stored.current().catch(() => undefined);
    this.hasTokens ||= token !== undefined;
    return token;
  }

  async renew(refused: string | undefined, challenge: Challenge): Promise<string | undefined> {
    // A host that takes only API keys has no metadata.
    if (!refused && !challenge.resourceMetadata) return undefined;
    try {
      return await this.stored.renew(refused, challenge);
    } catch (error) {
      const signIn = await this.signIns.read().catch(() => undefined);
      // The browser would not help while the authorization server is down.
      throw signIn?.tokens.refresh_token && !signIn.isRefused ? error : new SignInNeeded();
    }
  }

  async stepUp(refused: string | undefined, challenge: Challenge): Promise<string | undefined> {
    return this.stored.stepUp?.(refused, challenge);
  }

  /** Resolves once there are new tokens. A client may start several bridges at once, and only one opens the browser. */
  run(): Promise<void> {
    return this.running.run('', async () => {
      const token = async () => (await this.signIns.read().catch(() => undefined))?.tokens.access_token;
      const [old, holder, lease] = [await token(), newHolder(), `lease:${this.signIns.key}`];
      const take = (other: string | undefined) => (other && isRunning(other) ? other : holder);
      while ((await this.userStore.update<string>(lease, take, { ttlMs: LEASE_MS })) !== holder)
        await sleep(POLL_MS);
      try {
        if ((await token()) === old) await this.openBrowser();
      } finally {
        await this.userStore.delete(lease);
      }
    });
  }

  private async openBrowser(): Promise<void> {
    const { signInAt } = await import('../oauth/login.js');
    const { url, headers, upstream } = this.host;
    await signInAt(url, headers, upstream.options, this.signIns, ({ href }) => {
      this.tell(`To sign in to ${url.origin}, open this address in a browser on this machine:\n${href}`);
      openBrowser(href);
    }).catch((error) => {
      throw new Error(upstream.secrets.mask(messageOf(error)));
    });
  }
}
