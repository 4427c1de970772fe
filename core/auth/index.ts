import type { Logger } from 'pino';
import { isLoopback } from '../config/address.js';
import type { AuthConfig } from '../config/auth.js';
import { apiKeyVerifier } from './api-key.js';
import { Guard } from './guard.js';

export type { Guard, Site } from './guard.js';

/** `undefined` for `none`. Nothing is fetched before the first token comes, so the key server may be down. */
export async function createGuard(config: AuthConfig, log: Logger): Promise<Guard | undefined> {
  if (config.type === 'none') return undefined;
  if (config.type === 'api-key') return new Guard(config, apiKeyVerifier(config));

  if (config.audience === undefined) {
    log.warn('auth.audience is not set, so a token that this secret signed for another service passes too');
  }
  if (config.type === 'oauth' && isExposed(new URL(config.jwksUrl ?? config.issuer))) {
    log.warn('signing keys are fetched without TLS; give auth.issuer or auth.jwksUrl an https URL');
  }
  // Only these two kinds pay for loading jose.
  const { tokenVerifier } = await import('./token.js');
  return new Guard(config, tokenVerifier(config, log));
}

function isExposed({ protocol, hostname }: URL): boolean {
  return protocol === 'http:' && !isLoopback(hostname);
}
