// Verifies credentials by asking a plugin's `authenticate` hook (`auth.type: 'plugin'`).
import { z } from 'zod';
import { isToolError } from '../authoring/errors.js';
import type { AuthOf } from '../config/auth.js';
import { messageOf } from '../diagnostics/location.js';
import type { Caller } from '../model/caller.js';
import type { Hooks, Identity } from '../model/hooks.js';
import { within } from '../time/deadline.js';
import { callerForKey, callerForToken, type OwnersOf } from './callers.js';
import { BadCredentials, FIT, NOT_KNOWN, offeredCredentials, type Verifier } from './verifier.js';

/** The hooks in force. A guard outlives a reload, which replaces them. */
export type CurrentHooks = () => Pick<Hooks, 'authenticate' | 'admit'>;

/** A request waits for the hook, and so does each review of an open stream. */
const HOOK_MS = 10_000;

/** The verifier of `auth.type: 'plugin'`. */
export function hookVerifier(config: AuthOf<'plugin'>, hooks: CurrentHooks, ownersOf: OwnersOf): Verifier {
  const header = config.header.toLowerCase();
  // A plugin that caches its answers gives the same object again, and the caller is then made once. A caller's
  // streams are reviewed by its credential, so two credentials never share one.
  const known = new WeakMap<Identity, { credential: string; caller: Caller }>();

  function callerOf(identity: Identity, credential: string): Caller {
    const earlier = known.get(identity);
    if (earlier?.credential === credential) return earlier.caller;
    const caller = callerFor(identity, config, ownersOf);
    known.set(identity, { credential, caller });
    return caller;
  }

  async function identify(credential: string): Promise<Caller | undefined> {
    const hook = hooks().authenticate.find(({ owner }) => owner.name === config.name);
    if (!hook) throw new Error(`The plugin "${config.name}" of auth is not running.`);
    try {
      const answer = hook.run(credential);
      const identity = answer && (await within(HOOK_MS, answer, tooSlow));
      return identity ? callerOf(identity, credential) : undefined;
    } catch (error) {
      const message = messageOf(error).replaceAll(credential, '[redacted]');
      const said = hook.owner.secrets?.mask(message) ?? message;
      if (isToolError(error)) throw new BadCredentials(said, FIT.own);
      throw new Error(`The authenticate hook of "${config.name}" failed: ${said}`);
    }
  }

  return {
    headers: [...new Set(['authorization', header])],
    async verify(headers) {
      const offered = offeredCredentials(headers, header).filter((one) => !/^bearer /i.test(one));
      if (offered.length === 0) return undefined;
      for (const credential of new Set(offered)) {
        const caller = await identify(credential);
        if (!caller) continue;
        if ((caller.tokenInfo.expiration ?? Number.POSITIVE_INFINITY) * 1000 > Date.now()) return caller;
        throw new BadCredentials('The API key or token has expired.', FIT.own);
      }
      throw new BadCredentials(NOT_KNOWN, FIT.unknown);
    },
  };
}

function tooSlow(): never {
  throw new Error(`It took over ${HOOK_MS / 1000} s.`);
}

const name = z.string().min(1);
const identitySchema = z.union([
  z.object({
    key: name,
    iss: name,
    scopes: z.array(z.string()),
    exp: z.number().optional(),
    owner: name.optional(),
    owners: z.array(name).optional(),
  }),
  z.object({ claims: z.looseObject({ iss: name, sub: name, exp: z.number().optional() }) }),
]);

function callerFor(given: Identity, config: AuthOf<'plugin'>, ownersOf: OwnersOf): Caller {
  const { data: identity } = identitySchema.safeParse(given);
  if (!identity)
    throw new TypeError('It must give { claims: { iss, sub } }, { key, iss, scopes } or nothing.');
  return 'key' in identity
    ? callerForKey(identity.key, identity.scopes, config.impliedScopes, identity, ownersOf(identity))
    : callerForToken('', identity.claims, config);
}
