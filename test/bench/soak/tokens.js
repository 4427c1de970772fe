import { randomBytes, randomUUID } from 'node:crypto';
import { SignJWT } from 'jose';

const secret = randomBytes(32).toString('hex');

export const AUTH = { type: 'jwt', secret };

/** The headers of a caller that the host has never seen, so that whatever it keeps for each caller shows. */
export async function bearer(claims) {
  const exp = Math.floor(Date.now() / 1000) + 7 * 86_400;
  const token = new SignJWT({ sub: randomUUID(), scope: 'records:read jobs:pages', exp, ...claims });
  const signed = await token.setProtectedHeader({ alg: 'HS256' }).sign(Buffer.from(secret));
  return { authorization: `Bearer ${signed}` };
}
