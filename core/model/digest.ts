import { createHash } from 'node:crypto';
import { canonicalJson } from './json.js';

/** A SHA-256 hash of a JSON value that does not depend on the order of its keys. */
export function digest(value: unknown): string {
  return createHash('sha256').update(canonicalJson(value)).digest('base64url');
}
