// Makes a verifier for each entry of `auth`, and tries them in turn on a request.

import type { Logger } from 'pino';
import { isLoopback } from '../config/address.js';
import { type AuthMethod, type AuthOf, letsClientsSignIn } from '../config/auth.js';
import type { Caller } from '../model/caller.js';
import { noteAccepted } from './accepted.js';
import { apiKeyVerifier } from './api-key.js';
import { type CurrentHooks, hookVerifier } from './hooks.js';
import { BadCredentials, bearerToken, type Verifier } from './verifier.js';

const RANKS = { 'api-key': 0, plugin: 1, jwt: 2, oauth: 2 };

/** One entry of `auth`, ready for use. */
export interface Method {
  readonly config: AuthMethod;
  readonly verifier: Verifier;
}

/** The methods in the order to try them. Nothing is fetched before the first token comes, so an issuer may be down. */
export function prepareMethods(
  configs: readonly AuthMethod[],
  log: Logger,
  hooks: CurrentHooks,
): Promise<Method[]> {
  const hasSeveralIssuers =
    configs.filter((config) => config.type === 'jwt' || letsClientsSignIn(config)).length > 1;
  // Introspection is last, so that no issuer is shown a key or a token that the host can check by itself.
  const rank = (config: AuthMethod) =>
    config.type === 'oauth' && config.introspection ? 3 : RANKS[config.type];
  return Promise.all(
    [...configs]
      .sort((a, b) => rank(a) - rank(b))
      .map(async (config) => ({
        config,
        verifier:
          config.type === 'plugin'
            ? hookVerifier(config, hooks)
            : await verifierFor(config, log, hasSeveralIssuers),
      })),
  );
}

/**
 * The caller, by the first method that accepts the request, or `undefined` when the request has no credentials.
 * @throws the error of the method that the credentials were most likely meant for.
 */
export async function identify(
  methods: readonly Method[],
  headers: Headers,
): Promise<{ caller: Caller; requiredScopes: readonly string[] } | undefined> {
  const failures: unknown[] = [];
  for (const { config, verifier } of methods) {
    try {
      const caller = await verifier.verify(headers);
      if (!caller) continue;
      noteAccepted(
        caller,
        config.type === 'jwt' || config.type === 'oauth' ? () => bearerToken(headers) : undefined,
      );
      return { caller, requiredScopes: config.requiredScopes ?? [] };
    } catch (error) {
      if (error instanceof BadCredentials && error.isFinal) throw error;
      failures.push(error);
    }
  }
  if (failures.length === 0) return undefined;
  const refusals = failures.filter((failure) => failure instanceof BadCredentials);
  throw (
    failures.find((failure) => !(failure instanceof BadCredentials)) ??
    refusals.find(({ mayFitOthers }) => !mayFitOthers) ??
    refusals.at(-1)
  );
}

async function verifierFor(
  config: AuthOf<'api-key' | 'jwt' | 'oauth'>,
  log: Logger,
  hasSeveralIssuers: boolean,
): Promise<Verifier> {
  if (config.type === 'api-key') return apiKeyVerifier(config);
  if (config.audience === undefined) {
    log.warn('auth.audience is not set, so a token that this secret signed for another service passes too');
  }
  // Imported here so that a host with only API keys never loads jose.
  const signed = (await import('./jwt.js')).jwtVerifier(config, log, hasSeveralIssuers);
  if (config.type === 'jwt') return signed;
  if (lacksTls(config.jwksUrl ?? config.issuer)) {
    log.warn('signing keys are fetched without TLS; give auth.issuer or auth.jwksUrl an https URL');
  }
  const { introspection } = config;
  if (!introspection) return signed;
  if (lacksTls(introspection.url ?? config.issuer)) {
    log.warn('tokens are introspected without TLS; give auth.issuer or auth.introspection.url an https URL');
  }
  return (await import('./introspection.js')).introspectingVerifier(config, introspection, signed, log);
}

function lacksTls(url: string): boolean {
  const { protocol, hostname } = new URL(url);
  return protocol === 'http:' && !isLoopback(hostname);
}
