import { createHash } from 'node:crypto';
import { canonicalJson } from './json.js';

/** The same for equal values, in whatever order their keys came. */
export function digest(value: unknown): string {
  return createHash('sha256').update(canonicalJson(value)).digest('base64url');
}
