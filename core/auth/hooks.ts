// Verifies credentials by asking a plugin's `authenticate` hook (`auth.type: 'plugin'`).
import { isToolError } from '../authoring/errors.js';
import type { AuthOf } from '../config/auth.js';
import type { Caller } from '../model/caller.js';
import type { Hooks, Identity } from '../model/hooks.js';
import { callerForKey, callerForToken } from './callers.js';
import { BadCredentials, offeredCredentials, type Verifier } from './verifier.js';

/** The hooks in force. A guard outlives a reload, which replaces them. */
export type CurrentHooks = () => Pick<Hooks, 'authenticate' | 'admit'>;

/** The verifier of `auth.type: 'plugin'`. */
export function hookVerifier(config: AuthOf<'plugin'>, hooks: CurrentHooks): Verifier {
  const header = config.header.toLowerCase();
  // A plugin that caches its answers gives the same object again, and the caller is then made once.
  const callers = new WeakMap<Identity, Caller>();

  async function identify(credential: string): Promise<Identity | undefined> {
    const hook = hooks().authenticate.find(({ owner }) => owner.name === config.name);
    if (!hook) throw new Error(`The plugin "${config.name}" of auth is not running.`);
    try {
      return (await hook.run(credential)) ?? undefined;
    } catch (error) {
      const message = hook.owner.secrets?.mask(String((error as Error)?.message)) ?? '';
      const said = message.replaceAll(credential, '[redacted]');
      throw isToolError(error) ? new BadCredentials(said, { isFinal: true }) : new Error(said);
    }
  }

  return {
    headers: [...new Set(['authorization', header])],
    async verify(headers) {
      const offered = offeredCredentials(headers, header).filter((one) => !/^bearer /i.test(one));
      if (offered.length === 0) return undefined;
      for (const credential of offered) {
        const identity = await identify(credential);
        if (!identity) continue;
        const caller = callers.get(identity) ?? callerFor(identity, config);
        callers.set(identity, caller);
        return caller;
      }
      throw new BadCredentials('The key or token is not known.', { mayFitOthers: true });
    },
  };
}

function callerFor(identity: Identity, config: AuthOf<'plugin'>): Caller {
  const [iss, sub] =
    'key' in identity ? [identity.iss, identity.key] : [identity.claims?.iss, identity.claims?.sub];
  if (![iss, sub].every((text) => typeof text === 'string' && text !== ''))
    throw new TypeError(
      `The plugin "${config.name}" must give { claims: { iss, sub } } or { key, iss, scopes }.`,
    );
  return 'key' in identity
    ? callerForKey(identity.key, identity.scopes, config.impliedScopes, identity)
    : callerForToken('', identity.claims, config);
}
