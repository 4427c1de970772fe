// The rule `secrets`: tokens by their format, a few keys by their name, passwords in URLs, and private keys.
import { loadTokenPattern } from 'flowforge-mcp';
import { type Detector, matchAt, type Report, triggeredBy } from './detector.js';
import { namedKeys } from './named-key.js';
import { privateKeys } from './private-key.js';
import { urlPasswords } from './url-password.js';

const TOKEN = await loadTokenPattern();
const TOKEN_HERE = new RegExp(TOKEN, 'y');
/** A match may have taken in the prefix of a token that follows it at once. */
const LONGEST_PREFIX = 16;

export const detectors: Detector[] = [triggeredBy(TOKEN, readToken), namedKeys, urlPasswords, privateKeys];

function readToken(text: string, index: number, report: Report): number | undefined {
  const token = matchAt(TOKEN_HERE, text, index)?.[0];
  if (!token) return undefined;
  report(index, index + token.length);
  return index + Math.max(1, token.length - LONGEST_PREFIX);
}
