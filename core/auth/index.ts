// Authentication of HTTP requests, as the transport uses it.
import type { Logger } from 'pino';
import type { PublicAddress } from '../config/address.js';
import { type AuthConfig, methodsOf } from '../config/auth.js';
import type { Guard } from './guard.js';
import type { CurrentHooks } from './hooks.js';

export type { Guard } from './guard.js';
export { METADATA_PATH, type ResourceInfo, resourceInfoFor } from './site.js';

/** `undefined` for `auth.type: 'none'`. The guard's code is then never loaded. */
export async function createGuard(
  config: AuthConfig,
  log: Logger,
  http: PublicAddress = { path: '/mcp' },
  hooks: CurrentHooks = () => ({ authenticate: [], admit: [] }),
): Promise<Guard | undefined> {
  const methods = methodsOf(config);
  return methods.length > 0
    ? (await import('./guard.js')).Guard.create(methods, log, http, hooks)
    : undefined;
}
