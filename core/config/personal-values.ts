// Puts a caller's claims and secrets into texts, so that each stays one value wherever it goes.
import { createHash } from 'node:crypto';
import type { Place } from '../authoring/credentials.js';
import { ToolError } from '../authoring/errors.js';
import { claimAt } from '../model/caller.js';
import type { CallerInfo, TokenInfo } from '../model/context.js';
import { mapPersonalTexts, type Placeholder, replacePlaceholders } from '../model/personal.js';

/** One placeholder in its text. `around` is that text without any placeholder. */
interface Use extends Placeholder {
  readonly place: Place;
  readonly around: string;
  readonly isFirst: boolean;
}

const LONGEST_CLAIM = 1024;
const IN_URL = /[a-z]:\/\/\S*$|\?\S*=\S*$/i;

const isSent = ({ place }: Use) => place === 'header' || place === 'query';
const isClaim = ({ kind }: Use) => kind === 'caller';
/** Text with spaces may go to a shell, unless it is JSON or a header, such as `Authorization: Bearer `. */
const isInCommand = ({ place, around }: Use) =>
  (place === 'args' || place === 'env') &&
  /\s/.test(around) &&
  !/^\s*\{\s*"|^([\w=-]+: *)?((bearer|basic|token) )?$/i.test(around);

/** What a value must not have, where, and how to say so without quoting it. */
const RULES: readonly [has: RegExp, applies: (use: Use) => boolean, problem: string][] = [
  // Argument repair would read these as other values.
  [
    /^(?:[[{].*[\]}]|null)$/s,
    (use) => isClaim(use) && use.place === 'text',
    'could be read as a list, an object or null',
  ],
  [/\0|\p{Cs}/u, () => true, 'has a character that cannot be sent'],
  [
    /[\p{Cc}\u2028\u2029]/u,
    (use) => isClaim(use) || use.place === 'header' || use.around !== '',
    'has a line break or another control character',
  ],
  // HTTP and many programs trim a value, which would make two people one.
  [/^\s|\s$/, isClaim, 'starts or ends with a space'],
  [
    /[/\\]|\.\.|^\.$/,
    (use) => /[/\\]/.test(use.around) || (isClaim(use) && !isSent(use)),
    'has "/", "\\" or "..", and so could name another path',
  ],
  [
    /^-/,
    (use) => (isClaim(use) ? !isSent(use) : use.place === 'args' && (use.isFirst || isInCommand(use))),
    'starts with "-", and so could be read as a flag',
  ],
  [/[\s']-\S|[;&|<>`$]/, isInCommand, 'could add a flag or a command to the command line that it is part of'],
  [
    /;/,
    ({ place, around }) => place === 'header' && around.includes('='),
    'has ";", and so could add a field',
  ],
  [/["\\]/, ({ around }) => around.includes('"'), 'has a quote or "\\", and so could end the text around it'],
];

/** @throws ToolError if there is no caller to act as. */
export function requireCaller({ callerId, tokenInfo }: CallerInfo): {
  callerId: string;
  tokenInfo: TokenInfo;
} {
  if (callerId !== undefined && tokenInfo) return { callerId, tokenInfo };
  throw new ToolError(
    "Nothing was run: this needs each caller's own identity or credentials, and the host does not know who is calling. " +
      'Stdio and `flowforge-mcp call` have no caller: call it from a client over HTTP with auth, or give it one shared credential.',
  );
}

/** A claim as text. `id` is a digest of the issuer and the subject, in lower case as file systems may ignore case. */
export function claimOf(caller: CallerInfo, name: string): string {
  const { callerId, tokenInfo } = requireCaller(caller);
  if (name === 'id') return createHash('sha256').update(callerId).digest('hex').slice(0, 32);
  const refuse = (problem: string) =>
    new ToolError(`Nothing was run: this needs the caller's claim "${name}", ${problem}.`);
  const { claims, sub, iss } = tokenInfo;
  const value = claimAt({ sub, iss, ...claims }, name);
  if (value === undefined || value === null || value === '')
    throw refuse('and this caller has none. Sign in with an account that has it, or ask the operator');
  if (typeof value === 'object')
    throw refuse('which is a list or an object here. The operator must name a single value');
  if (name === 'email' && /^(false|0)$/i.test(String(claims.email_verified)))
    throw refuse(
      'and the identity provider has not verified that address. Verify it there, and sign in again',
    );
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER)
    throw refuse(
      'which is too large a number to be read exactly. Have the identity provider send it as text',
    );
  if (String(value).length > LONGEST_CLAIM) throw refuse(`which is over ${LONGEST_CLAIM} characters long`);
  return String(value);
}

/**
 * The text with its placeholders filled. One for which `valueFor` gives nothing is dropped, unchecked.
 * @throws ToolError for a value that would not stay one value in that place.
 */
export function fillText(
  text: string,
  place: Place,
  valueFor: (one: Placeholder) => string | undefined,
): string {
  const around = replacePlaceholders(text, () => '');
  return replacePlaceholders(text, (one, at) => {
    const given = valueFor(one);
    if (given === undefined) return '';
    const isInUrl = IN_URL.test(replacePlaceholders(text.slice(0, at), () => '')) && !/\p{Cs}/u.test(given);
    const value = isInUrl ? encodeURIComponent(given) : given;
    const use = { ...one, place, around, isFirst: at === 0 };
    const problem = RULES.find(([has, applies]) => has.test(value) && applies(use))?.[2];
    if (problem) throw unfit(one, problem);
    return place === 'header' ? asHeaderBytes(value) : value;
  });
}

/** A header holds bytes, and Node writes each character as one. */
export function asHeaderBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}

/** A copy of a `fixed` value with this caller's claims in it. */
export function withClaims<T>(value: T, caller: CallerInfo): T {
  return mapPersonalTexts(value, (text) => fillText(text, 'text', ({ name }) => claimOf(caller, name)));
}

function unfit({ kind, name }: Placeholder, problem: string): ToolError {
  return new ToolError(
    kind === 'user'
      ? `Nothing was run: your secret ${name} ${problem}. Replace it on your account page.`
      : `Nothing was run: the caller's claim "${name}" ${problem}. The operator can use \${caller:id} instead.`,
  );
}
