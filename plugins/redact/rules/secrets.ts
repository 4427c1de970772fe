// The rule `secrets`: tokens by their format, a few keys by their name, passwords in URLs, and private keys.
import { type Detector, matchAt, type Report, triggeredBy } from './detector.js';
import { FORMATS } from './formats.js';
import { privateKeys } from './private-key.js';
import { SECRETLINT_FORMATS } from './secretlint.js';
import { urlPasswords } from './url-password.js';

const TOKEN = new RegExp([...Object.values(FORMATS), ...SECRETLINT_FORMATS].join('|'));
const TOKEN_HERE = new RegExp(TOKEN, 'y');
/** A match may have taken in the prefix of a token that follows it at once. */
const LONGEST_PREFIX = 16;

/** AWS's and Azure's secret keys have no prefix. */
const KEY_NAME = '(?:secret[_ -]?(?:access[_ -]?)?key|session[_-]?token|AccountKey|SharedAccessKey)';
const KEY_VALUE = String.raw`[A-Za-z\d+/]{40,}={0,2}(?![\w-])`;
const BEFORE_VALUE = String.raw`${KEY_NAME}[\\"']{0,4}[ \t]{0,32}(?:=>|[:=> ])[ \t]{0,32}[\\"']{0,4}`;
const NAMED_KEY = new RegExp(`(${BEFORE_VALUE})${KEY_VALUE}`, 'iy');
const IS_KEY_NAME = new RegExp(`${KEY_NAME}$`, 'i');
const IS_KEY_VALUE = new RegExp(`^${KEY_VALUE}$`);

const namedKeys: Detector = {
  ...triggeredBy(new RegExp(KEY_NAME, 'i'), readNamedKey),
  matchesField: (text, field) => text.length >= 40 && IS_KEY_NAME.test(field) && IS_KEY_VALUE.test(text),
};

export const detectors: Detector[] = [triggeredBy(TOKEN, readToken), namedKeys, urlPasswords, privateKeys];

function readToken(text: string, index: number, report: Report): number | undefined {
  const token = matchAt(TOKEN_HERE, text, index)?.[0];
  if (!token) return undefined;
  report(index, index + token.length);
  return index + Math.max(1, token.length - LONGEST_PREFIX);
}

function readNamedKey(text: string, index: number, report: Report): undefined {
  const [whole, name] = matchAt(NAMED_KEY, text, index) ?? [];
  if (whole && name) report(index + name.length, index + whole.length);
}
