import type { Logger } from 'pino';
import type { PublicAddress } from '../config/address.js';
import { type AuthConfig, methodsOf } from '../config/auth.js';
import type { Guard } from './guard.js';

export type { Guard } from './guard.js';
export { METADATA_PATH, type Site, siteFor } from './site.js';

/** `undefined` for `none`, which loads none of a guard's code. */
export async function createGuard(
  config: AuthConfig,
  log: Logger,
  http?: PublicAddress,
): Promise<Guard | undefined> {
  const methods = methodsOf(config);
  return methods.length > 0 ? (await import('./guard.js')).Guard.create(methods, log, http) : undefined;
}
