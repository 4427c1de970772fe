import type { Logger } from 'pino';
import type { PublicAddress } from '../config/address.js';
import { type AuthConfig, methodsOf } from '../config/auth.js';
import { Guard } from './guard.js';
import { prepareMethods } from './methods.js';
import { withSseAudience } from './resource.js';

export type { Guard } from './guard.js';
export { METADATA_PATH, type Site, siteFor } from './resource.js';
export { callerWithKey, callerWithScopes } from './supposed-caller.js';

/** `undefined` for `none`. */
export async function createGuard(
  config: AuthConfig,
  log: Logger,
  http?: PublicAddress,
): Promise<Guard | undefined> {
  const methods = methodsOf(config).map((method) => withSseAudience(method, http));
  return methods.length > 0 ? new Guard(await prepareMethods(methods, log)) : undefined;
}
