import { createServer } from 'node:http';
import { describe, expect, it, onTestFinished } from 'vitest';
import type { AuthInput } from '../../core/config/auth.js';
import { guardFor } from '../support/auth/guard.js';
import { AUDIENCE, Issuer, now, SECRET, secretToken, signingKey } from '../support/auth/issuer.js';
import { listen } from '../support/auth/sockets.js';

const BARE = { iss: undefined, aud: undefined, sub: undefined };
const jwt = { type: 'jwt', secret: SECRET, audience: AUDIENCE } as const;
const keys = { type: 'api-key', secret: 'the-key-of-a-program' } as const;

/** An issuer whose introspection gives `reply` for every token, and counts them. */
async function introspecting(active = true) {
  const issuer = await Issuer.start();
  const reply = { status: 200, headers: {}, asked: 0 };
  const { port, close } = await listen(
    createServer((_, response) => {
      reply.asked++;
      response
        .writeHead(reply.status, reply.headers)
        .end(JSON.stringify({ active, aud: AUDIENCE, sub: 'user-7' }));
    }),
  );
  onTestFinished(async () => void (await Promise.all([close(), issuer.close()])));
  const introspection = { clientId: 'host', clientSecret: 'hunter2', url: `http://127.0.0.1:${port}/` };
  return {
    issuer,
    reply,
    auth: { type: 'oauth', issuer: issuer.url, audience: AUDIENCE, introspection } as const,
  };
}

describe('a JWT that cannot be verified', () => {
  it('is introspected once, and keeps its own expiry', async () => {
    const { issuer, reply, auth } = await introspecting();
    const { admit } = await guardFor(auth);
    const exp = now() + 600;
    const tokens = [
      await issuer.token({ ...BARE, exp }),
      await issuer.token({ aud: undefined, exp }),
      await issuer.token({ exp }, signingKey()),
      await secretToken({ exp }),
    ];
    for (const token of [...tokens, ...tokens])
      expect((await admit(token)).tokenInfo).toMatchObject({
        iss: issuer.url,
        sub: 'user-7',
        expiration: exp,
      });
    expect(reply.asked).toBe(4);
  });

  it("is shown to no issuer if it is plainly another's, or has expired", async () => {
    const [first, second] = [await introspecting(), await introspecting()];
    const { status } = await guardFor([first.auth, second.auth, jwt]);
    const tokens = await Promise.all([
      second.issuer.token({ iss: 'https://other.example.com' }),
      second.issuer.token({ aud: 'https://other.example.com' }),
      second.issuer.token({ nbf: now() + 600 }),
      second.issuer.token({ ...BARE, exp: now() - 1 }),
      secretToken({ aud: 'other' }),
      secretToken({ aud: undefined }),
    ]);
    expect(await Promise.all(tokens.map(status))).toEqual(tokens.map(() => 401));
    expect([first.reply.asked, second.reply.asked]).toEqual([0, 0]);
    expect(await status(await second.issuer.token(BARE))).toBe(200);
    expect([first.reply.asked, second.reply.asked]).toEqual([0, 1]);
  });

  it('is not sent to the issuer in a flood', async () => {
    const { auth } = await introspecting(false);
    const { status } = await guardFor(auth);
    const tokens = await Promise.all(Array.from({ length: 260 }, () => secretToken()));
    expect((await Promise.all(tokens.map(status))).filter((code) => code === 503)).toHaveLength(4);
  });

  it.each([
    [{ 'content-type': 'text/plain' }, 401],
    [{ 'content-type': 'text/plain', 'www-authenticate': 'Basic' }, 503],
    [{ 'content-type': 'application/json' }, 503],
    [{}, 503],
  ])('whose introspection gets a 401 with %j gives %i', async (headers, expected) => {
    const { issuer, reply, auth } = await introspecting();
    Object.assign(reply, { status: 401, headers });
    expect(await (await guardFor(auth)).status(await issuer.token(BARE))).toBe(expected);
  });
});

it('a removed key is called an unknown key under every mix of methods, and a bad token is not', async () => {
  const { issuer, auth: asking } = await introspecting(false);
  const oauth = { ...asking, introspection: undefined };
  const expired = await issuer.token({ exp: now() - 60 });
  for (const others of [[jwt], [oauth], [asking], [jwt, oauth], [asking, jwt]]) {
    for (const auth of [
      [keys, ...others],
      [...others, keys],
    ] as AuthInput[]) {
      const { refuse } = await guardFor(auth);
      for (const credentials of ['a-removed-key', 'a.removed.key', { 'X-API-Key': 'a-removed-key' }])
        expect((await refuse(credentials)).reason).toMatch(/^The API key (or token )?is not known.*revoked/);
      expect((await refuse(expired)).reason).toMatch(/^The token/);
    }
  }
});
