// Makes a verifier for each entry of `auth`, and tries them in turn on a request.
import type { Logger } from 'pino';
import { isLoopback, type PublicAddress } from '../config/address.js';
import { type AuthMethod, type AuthOf, KEYS } from '../config/auth.js';
import { noteAccepted, noteCredentials } from '../model/accepted-callers.js';
import type { Caller } from '../model/caller.js';
import { apiKeyVerifier } from './api-key.js';
import { Audiences } from './audiences.js';
import { ownersIn } from './callers.js';
import { type CurrentHooks, hookVerifier } from './hooks.js';
import { BadCredentials, bearerToken, FIT, NOT_KNOWN, type Verifier } from './verifier.js';

const RANKS = { 'api-key': 0, plugin: 1, jwt: 2, oauth: 2 };

/** One entry of `auth`, ready for use. */
export interface Method {
  readonly config: AuthMethod;
  readonly audiences: Audiences;
  /** Shows the credentials to nobody outside the host. */
  readonly verifier: Verifier;
  /** Shows them to the issuer. */
  readonly introspector?: Verifier;
}

/** The methods in the order to try them. Nothing is fetched before the first token comes, so an issuer may be down. */
export function prepareMethods(
  configs: readonly AuthMethod[],
  log: Logger,
  http: PublicAddress,
  hooks: CurrentHooks,
): Promise<Method[]> {
  // A managed key's issuer is random, so no token can take its place.
  const isIssuer = (config: AuthMethod) =>
    config.type === 'plugin' ? config.name !== KEYS : config.type !== 'api-key';
  const hasSeveralIssuers = configs.filter(isIssuer).length > 1;
  const ownersOf = ownersIn(configs);
  return Promise.all(
    [...configs]
      .sort((a, b) => RANKS[a.type] - RANKS[b.type])
      .map(async (config) => {
        const audiences = new Audiences(config, http);
        if (config.type === 'api-key')
          return { config, audiences, verifier: apiKeyVerifier(config, ownersOf) };
        if (config.type === 'plugin')
          return { config, audiences, verifier: hookVerifier(config, hooks, ownersOf) };
        return tokenMethod(config, audiences, log, hasSeveralIssuers);
      }),
  );
}

/**
 * The caller, by the first method that accepts the request, or `undefined` when the request has no credentials.
 * @throws the error of the method that the credentials were most likely meant for.
 */
export async function identify(
  methods: readonly Method[],
  headers: Headers,
): Promise<{ caller: Caller; method: Method } | undefined> {
  const failures = new Map<Method, unknown>();
  for (const [method, verifier] of attempts(methods, failures)) {
    try {
      const caller = await verifier.verify(headers);
      if (!caller) continue;
      const { config } = method;
      noteAccepted(
        caller,
        config.type === 'jwt' || config.type === 'oauth' ? () => bearerToken(headers) : undefined,
      );
      noteCredentials(caller, headers, verifier.headers);
      return { caller, method };
    } catch (error) {
      if (fitOf(error) === FIT.own) throw error;
      failures.set(method, error);
    }
  }
  if (failures.size > 0) throw likeliest([...failures.values()]);
  return undefined;
}

/** Introspection is last, so that no issuer is shown what another method accepts, or knows as its own. */
function* attempts(
  methods: readonly Method[],
  failures: ReadonlyMap<Method, unknown>,
): Iterable<[Method, Verifier]> {
  for (const method of methods) yield [method, method.verifier];
  // A plugin that has failed could not say whether they are its own.
  if (
    methods.some((one) => one.config.type === 'plugin' && failures.has(one) && fitOf(failures.get(one)) < 0)
  )
    return;
  const signers = methods.filter((method) => fitOf(failures.get(method)) >= FIT.incomplete);
  for (const method of signers.length > 0 ? signers : methods)
    if (method.introspector && fitOf(failures.get(method)) < FIT.signed) yield [method, method.introspector];
}

/** Below 0 for anything but a refusal. */
function fitOf(failure: unknown): number {
  return failure instanceof BadCredentials ? failure.fit : -1;
}

function likeliest(failures: readonly unknown[]): unknown {
  const fit = Math.max(...failures.map(fitOf));
  // A method that could not check them might have accepted them, unless another's issuer has signed them.
  const unchecked = failures.find((failure) => fitOf(failure) < 0);
  if (unchecked && fit < FIT.signed) return unchecked;
  const best = failures.filter((failure) => fitOf(failure) === fit);
  return fit === FIT.unknown && best.length > 1 ? new BadCredentials(NOT_KNOWN) : best[0];
}

async function tokenMethod(
  config: AuthOf<'jwt' | 'oauth'>,
  audiences: Audiences,
  log: Logger,
  hasSeveralIssuers: boolean,
): Promise<Method> {
  if (config.audience === undefined) {
    log.warn('auth.audience is not set, so a token that this secret signed for another service passes too');
  }
  // Imported here so that a host with only API keys never loads jose.
  const verifier = (await import('./jwt.js')).jwtVerifier(config, audiences, log, hasSeveralIssuers);
  if (config.type === 'jwt') return { config, audiences, verifier };
  if (lacksTls(config.jwksUrl ?? config.issuer)) {
    log.warn('signing keys are fetched without TLS; give auth.issuer or auth.jwksUrl an https URL');
  }
  const { introspection } = config;
  if (!introspection) return { config, audiences, verifier };
  if (lacksTls(introspection.url ?? config.issuer)) {
    log.warn('tokens are introspected without TLS; give auth.issuer or auth.introspection.url an https URL');
  }
  const { introspectingVerifier } = await import('./introspection.js');
  return {
    config,
    audiences,
    verifier,
    introspector: introspectingVerifier(config, introspection, audiences, log),
  };
}

function lacksTls(url: string): boolean {
  const { protocol, hostname } = new URL(url);
  return protocol === 'http:' && !isLoopback(hostname);
}
