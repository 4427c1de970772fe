import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';

const AUDIENCE = 'bench';

/** A key server on loopback. Gives the host's `auth` and a maker of headers for JWT and for OAuth. */
export async function startIssuer() {
  const secret = randomBytes(32).toString('hex');
  const { publicKey, privateKey } = await generateKeyPair('RS256');
  const keys = JSON.stringify({ keys: [{ ...(await exportJWK(publicKey)), kid: 'one', alg: 'RS256' }] });
  const server = createServer((_, response) =>
    response.setHeader('content-type', 'application/json').end(keys),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${server.address().port}`;

  const signer = (header, key) => async (exp) => {
    const claims = { iss: issuer, aud: AUDIENCE, sub: 'ada', scope: 'records:read', exp };
    return { authorization: `Bearer ${await new SignJWT(claims).setProtectedHeader(header).sign(key)}` };
  };
  return {
    kinds: [
      {
        name: 'JWT',
        auth: { type: 'jwt', secret, issuer, audience: AUDIENCE },
        headersUntil: signer({ alg: 'HS256' }, Buffer.from(secret)),
      },
      {
        name: 'OAuth',
        auth: { type: 'oauth', issuer, audience: AUDIENCE, jwksUrl: `${issuer}/keys` },
        headersUntil: signer({ alg: 'RS256', kid: 'one' }, privateKey),
      },
    ],
    close: () => server.close().closeAllConnections(),
  };
}
