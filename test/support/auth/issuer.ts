import { generateKeyPairSync, type KeyObject, randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { type JWTHeaderParameters, SignJWT } from 'jose';
import { listen } from './sockets.js';

export const AUDIENCE = 'https://mcp.example.com/mcp';
export const SECRET = 'a-signing-secret-of-32-bytes-or-more';

export type Claims = Record<string, unknown>;

export interface SigningKey {
  alg: string;
  kid?: string;
  privateKey: KeyObject;
  publicKey: KeyObject;
}

export const now = (): number => Math.floor(Date.now() / 1000);

export function signingKey(alg: 'ES256' | 'RS256' | 'PS256' | 'EdDSA' = 'ES256'): SigningKey {
  const pair =
    alg === 'ES256'
      ? generateKeyPairSync('ec', { namedCurve: 'P-256' })
      : alg === 'EdDSA'
        ? generateKeyPairSync('ed25519')
        : generateKeyPairSync('rsa', { modulusLength: 2048 });
  return { alg, kid: randomUUID(), ...pair };
}

/** A token that is good for two hours, unless `claims` says otherwise. `undefined` drops a claim. */
export function sign(claims: Claims, header: JWTHeaderParameters, key: KeyObject | string): Promise<string> {
  return new SignJWT({ sub: 'user-1', aud: AUDIENCE, exp: now() + 7200, jti: randomUUID(), ...claims })
    .setProtectedHeader(header)
    .sign(typeof key === 'string' ? Buffer.from(key) : key);
}

/** A token for `{ type: 'jwt', secret: SECRET }`. */
export function secretToken(claims: Claims = {}, alg = 'HS256'): Promise<string> {
  return sign(claims, { alg }, SECRET);
}

/** The least of an authorization server: metadata, keys, and ways to fail. */
export class Issuer {
  origin = '';
  /** The issuer identifier. */
  url = '';
  keys = [signingKey()];
  metadataPath = '/.well-known/oauth-authorization-server';
  keysPath = '/keys';
  /** The `scopes_supported` of its metadata. */
  scopes: string[] | undefined;
  state: 'up' | 'failing' | 'resetting' | 'hung' | 'html' | 'redirecting' = 'up';
  readonly requests: string[] = [];
  close = async (): Promise<void> => {};

  static async start(): Promise<Issuer> {
    const issuer = new Issuer();
    const server = createServer(({ url = '', socket }, response) => {
      issuer.requests.push(url);
      const { state, keysPath } = issuer;
      if (state === 'hung') return;
      if (state === 'resetting') return socket.destroy();
      if (state === 'failing') return response.writeHead(500).end();
      if (state === 'html') return response.end('<h1>Down for maintenance</h1>');
      if (state === 'redirecting' && !url.endsWith('?moved')) {
        return response.writeHead(302, { Location: `${keysPath}?moved` }).end();
      }
      const document = issuer.document(url.replace('?moved', ''));
      response.writeHead(document ? 200 : 404).end(JSON.stringify(document));
    });
    const { port, close } = await listen(server);
    return Object.assign(issuer, {
      origin: `http://127.0.0.1:${port}`,
      url: `http://127.0.0.1:${port}`,
      close,
    });
  }

  get keyFetches(): number {
    return this.requests.filter((path) => path === this.keysPath).length;
  }

  token(claims: Claims = {}, key = this.keys[0] as SigningKey): Promise<string> {
    return sign({ iss: this.url, ...claims }, { alg: key.alg, kid: key.kid }, key.privateKey);
  }

  private document(path: string): object | undefined {
    if (path === this.metadataPath)
      return { issuer: this.url, jwks_uri: this.origin + this.keysPath, scopes_supported: this.scopes };
    if (path !== this.keysPath) return undefined;
    return { keys: this.keys.map(({ kid, publicKey }) => ({ kid, ...publicKey.export({ format: 'jwk' }) })) };
  }
}
