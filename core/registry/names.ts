import { createHash } from 'node:crypto';

const LONGEST_NAME = 64;
const HASH_LENGTH = 8;

/** The name with each character that clients refuse as `_`. */
export function portable(name: string): string {
  return name.replace(/[^\w-]/gu, '_');
}

export function withPrefix(prefix: string, name: string): string {
  return prefix === '' || name.startsWith(`${prefix}_`) ? name : `${prefix}_${name}`;
}

export function isTooLong(name: string): boolean {
  return name.length > LONGEST_NAME;
}

/** The name, cut to fit, ending in a hash of what it stands for. The same input always gives the same name. */
export function hashed(name: string, standsFor: string): string {
  const hash = createHash('sha256').update(standsFor).digest('hex').slice(0, HASH_LENGTH);
  return `${name.slice(0, LONGEST_NAME - HASH_LENGTH - 1)}_${hash}`;
}
