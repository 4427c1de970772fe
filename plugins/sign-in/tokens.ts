// Random tokens, their digests, and their comparison.
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';

export function randomToken(bytes = 32): string {
  return randomBytes(bytes).toString('base64url');
}

/** Safe in a store's key, a cookie or a form. */
export function digest(...parts: string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('base64url');
}

/** Compares in constant time. A missing or empty token equals nothing. */
export function isSameToken(given: string | null | undefined, expected: string | undefined): boolean {
  return !!given && !!expected && timingSafeEqual(Buffer.from(digest(given)), Buffer.from(digest(expected)));
}
