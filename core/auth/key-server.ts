import type { JSONWebKeySet } from 'jose';
import { z } from 'zod';

/** For discovery and the keys together: a request may be waiting. */
const DEADLINE_MS = 5000;

const serverMetadata = z.object({ issuer: z.string(), jwks_uri: z.url({ protocol: /^https?$/ }) });
const keySet = z.object({ keys: z.array(z.looseObject({})) });

/** Fetches an issuer's public keys: from `jwksUrl`, or from where its metadata says they are. */
export class KeyServer {
  private discovered?: string;

  constructor(private readonly config: { readonly issuer: string; readonly jwksUrl?: string }) {}

  /** @throws an error that says which URL failed and how. */
  async fetchKeys(): Promise<JSONWebKeySet> {
    const signal = AbortSignal.timeout(DEADLINE_MS);
    const url = this.config.jwksUrl ?? this.discovered ?? (await discover(this.config.issuer, signal));
    // Kept only while it works, so that keys that have moved are found again.
    this.discovered = undefined;
    const keys = await fetchJson(url, keySet, 'a JSON Web Key Set', signal);
    this.discovered = url;
    return keys;
  }
}

async function discover(issuer: string, signal: AbortSignal): Promise<string> {
  const failures: string[] = [];
  for (const url of metadataUrls(issuer)) {
    try {
      const metadata = await fetchJson(url, serverMetadata, 'metadata with a jwks_uri', signal);
      if (metadata.issuer !== issuer) {
        throw new Error(`${url} names the issuer "${metadata.issuer}", which auth.issuer must match exactly`);
      }
      if (isHttps(issuer) && !isHttps(metadata.jwks_uri)) throw new Error(`${url} names keys without TLS`);
      return metadata.jwks_uri;
    } catch (error) {
      failures.push((error as Error).message);
    }
  }
  throw new Error(failures.join('; '));
}

/** RFC 8414, then OpenID Connect Discovery, in the order that the MCP specification gives to clients. */
function metadataUrls(issuer: string): ReadonlySet<string> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  return new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]);
}

function isHttps(url: string): boolean {
  return new URL(url).protocol === 'https:';
}

async function fetchJson<T>(url: string, shape: z.ZodType<T>, what: string, signal: AbortSignal): Promise<T> {
  try {
    // A redirect could lead from HTTPS to plain HTTP.
    const headers = { Accept: 'application/json, application/jwk-set+json' };
    const response = await fetch(url, { signal, redirect: 'manual', headers });
    if (response.status !== 200) {
      await response.body?.cancel();
      throw new Error(`HTTP ${response.status}`);
    }
    return shape.parse(await response.json());
  } catch (error) {
    const malformed = error instanceof SyntaxError || error instanceof z.ZodError;
    const { message, cause } = error as Error & { cause?: { code?: string } };
    throw new Error(`${url}: ${malformed ? `not ${what}` : (cause?.code ?? message)}`);
  }
}
