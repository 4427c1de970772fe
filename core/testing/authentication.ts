// Checks a credential in a test as the HTTP transport does, with the test's `auth`.
import { randomBytes } from 'node:crypto';
import { createGuard } from '../auth/index.js';
import type { Config } from '../config/schema.js';
import type { Engine } from '../host/engine.js';
import type { Caller } from '../model/caller.js';
import type { Failure } from '../model/outcome.js';

/** Gives the caller that these headers prove. `own` is the test's caller, for whom `OWN_TOKEN` stands. */
export type Authenticate = (headers: Headers, own?: Caller) => Promise<Caller | Failure | undefined>;

export const OWN_TOKEN: string = randomBytes(32).toString('hex');

/** Without `auth`, any credential is that of the test's caller. */
export async function authenticatorFor(engine: Engine, { auth, http }: Config): Promise<Authenticate> {
  const guard = auth && (await createGuard(auth, engine.log, http, () => engine.current.settings.hooks));
  const site = () => ({
    resourceUrl: engine.site.endpointUrl,
    baseUrl: engine.site.baseUrl,
    scopes: [],
    hasProfiles: engine.current.profiles.size > 0,
  });
  return async (headers, own) =>
    !guard || headers.get('authorization') === `Bearer ${OWN_TOKEN}`
      ? own
      : guard.authenticate(headers, site);
}
