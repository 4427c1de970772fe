// Asks the host whether it would turn a sign-in's person away, as for a block, before they get a code or tokens.
import { inject, type RouteContext, Service } from 'flowforge-mcp';
import { Unavailable } from './errors.js';
import { Signers } from './signer.js';

/** The host checks the token for as long as the request lasts. */
const TOKEN_SECONDS = 60;

@Service()
export class Admission {
  constructor(@inject(Signers) private readonly signers: Signers) {}

  /**
   * What an `admit` hook says against the grant's person. It tries an access token that never leaves the host.
   * A missing scope is left to the MCP endpoint, whose challenge names it.
   */
  async whyRefused(grantId: string, ctx: RouteContext): Promise<string | undefined> {
    const exp = Math.ceil(Date.now() / 1000) + TOKEN_SECONDS;
    const token = (await this.signers.get()).issue('access', { grantId, generation: 0, exp });
    try {
      await ctx.authenticate(token);
      return undefined;
    } catch (cause) {
      const { status, code, message } = cause as Error & { status?: number; code?: string };
      if (status === 401 || status === 403) return code === 'access_denied' ? message : undefined;
      throw new Unavailable('The sign-in cannot be checked just now. Try again later.', 503, { cause });
    }
  }
}
