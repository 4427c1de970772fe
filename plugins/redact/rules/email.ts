// The rule `email`: an address in any script, but not the other things that are written with an @.
import { type Detector, matchAt, type Report, triggeredBy } from './detector.js';

const LETTER = String.raw`\p{L}\p{M}\p{N}`;
/** In these scripts no space parts an address from the words around it. */
const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}`;

const DOMAIN = new RegExp(
  String.raw`@((?:[${LETTER}][${LETTER}-]{0,62}\.){1,8}(?:xn--[a-z\d-]{1,59}|[A-Za-z]{2,24}(?![A-Za-z])|[\p{L}\p{M}]{2,24}))`,
  'uy',
);
const LOCAL_PART = new RegExp(String.raw`(?<=("[\w .]{1,62}"|[${LETTER}._%+'-]{1,128}))`, 'uy');
/** What may come before an address and is no part of it: the rest of an escape, words without spaces, punctuation. */
const LEAD = new RegExp(
  String.raw`(?:(?<=\\)(?:[nrt]|u00[0-7][\da-fA-F])|(?<=\x1b\[[\d;]{0,16})\d{1,3}m)?(?:[^@]{0,127}?[${UNSPACED}](?=[A-Za-z][\w.%+'-]{0,127}@))?[.%+'-]{0,128}`,
  'uy',
);

/** As in `pkg@1.2.x`, `icon@2x.png` and `getty@tty1.service`. None of these endings is a top-level domain. */
const VERSION_OR_FILE =
  /^v?\d+\.(?:\d+|x)\b(?!\.[a-z]{2,3}$)|\.(?:png|jpe?g|gif|svg|webp|avif|ico|[cm]?js|[jt]sx|ts|json|s?css|html|txt|ya?ml|tgz|gz|patch|service|socket|timer)$/i;
/** As in `ssh://deploy@host` and `postgres://app:password@host`. */
const URL_USER = /(?<=:\/\/[\w.%+-]{0,128}(?::[^\s/@,"]{0,128})?)@(?![^\s/@,"]{1,256}@)/y;
/** As in `deploy@host:/srv` and `git@host:team/repo`. */
const REMOTE_PATH = /:(?:[~/]|[\w.-]{1,128}(?:\/\w|\.git\b))/y;

export const detectors: Detector[] = [triggeredBy(/@(?<=[^\s/]@)[^\s@.]{1,126}\./, readEmail)];

function readEmail(text: string, at: number, report: Report): undefined {
  const [after, domain] = matchAt(DOMAIN, text, at) ?? [];
  if (!after || !domain || VERSION_OR_FILE.test(domain)) return;
  const end = at + after.length;
  let start = at - (matchAt(LOCAL_PART, text, at)?.[1]?.length ?? 0);
  start += matchAt(LEAD, text, start)?.[0].length ?? 0;
  if (start >= at || text.slice(start, at) === 'git') return;
  if (!matchAt(URL_USER, text, at) && !matchAt(REMOTE_PATH, text, end)) report(start, end);
}
