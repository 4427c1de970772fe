import { AUDIENCE, type Claims, type Issuer, now, type SigningKey, sign, signingKey } from './issuer.js';

const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
const current = (issuer: Issuer) => issuer.keys[0] as SigningKey;

type BadToken = [kind: string, reason: RegExp, make: (issuer: Issuer, claims: Claims) => Promise<string>];

/** Tokens that are right in all but one way, each with the check that must fail. */
export const BAD_TOKENS: BadToken[] = [
  ['expired', /expired/, (issuer, claims) => issuer.token({ ...claims, exp: now() - 60 })],
  ['no exp', /no valid exp/, (issuer, claims) => issuer.token({ ...claims, exp: undefined })],
  ['exp as text', /no valid exp/, (issuer, claims) => issuer.token({ ...claims, exp: `${now() + 60}` })],
  ['not valid yet', /nbf/, (issuer, claims) => issuer.token({ ...claims, nbf: now() + 600 })],
  ['wrong issuer', /issuer/, (issuer, claims) => issuer.token({ ...claims, iss: `${issuer.url}/` })],
  ['no issuer', /no valid iss/, (issuer, claims) => issuer.token({ ...claims, iss: undefined })],
  ['wrong audience', /audience/, (issuer, claims) => issuer.token({ ...claims, aud: `${AUDIENCE}/other` })],
  ['no audience', /no valid aud/, (issuer, claims) => issuer.token({ ...claims, aud: undefined })],
  ['unknown kid', /kid/, (issuer, claims) => issuer.token(claims, signingKey())],
  [
    "another key under the issuer's kid",
    /signature/,
    (issuer, claims) => issuer.token(claims, { ...signingKey(), kid: current(issuer).kid }),
  ],
  [
    'alg none',
    /algorithm/,
    async (issuer, claims) => `${encode({ alg: 'none' })}.${(await issuer.token(claims)).split('.')[1]}.`,
  ],
  [
    'HS256 signed with the public key',
    /algorithm/,
    (issuer, claims) => {
      const { kid, publicKey } = current(issuer);
      const pem = publicKey.export({ type: 'spki', format: 'pem' }).toString();
      return sign({ ...claims, iss: issuer.url }, { alg: 'HS256', kid }, pem);
    },
  ],
  [
    'its own key in the header',
    /signature/,
    (issuer, claims) => {
      const { alg, privateKey, publicKey } = signingKey();
      return sign(
        { ...claims, iss: issuer.url },
        { alg, jwk: publicKey.export({ format: 'jwk' }) },
        privateKey,
      );
    },
  ],
  [
    'a critical header that would break the challenge',
    /malformed/,
    async () => `${encode({ alg: 'ES256', crit: ['"\r\nX: ü'] })}.${encode({})}.AAAA`,
  ],
  ['garbage', /malformed/, async () => 'not a token'],
  ['garbage in three parts', /malformed/, async () => '%%%.???.!!!'],
];
