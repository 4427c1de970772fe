// Finds the password in a URL of any scheme, as in `postgres://app:password@host`.
import { type Detector, matchAt, type Report, triggeredBy } from './detector.js';

// People leave an @ or a slash in a password unescaped. Digits before a path or query are a port.
const CREDENTIALS =
  /:\/\/([^\s/:"[]{0,128}):(?!\d{1,5}[/?#,])([^\s/",]{1,512}|(?<!@[^:]{0,128}:)[^\s"@:]{1,512})@(?=[\w[/${%<])/y;
/** A whole password that only stands for one, as in a template or in source code. */
const PLACEHOLDER = /^(?:[$#]?\{[^@]*\}|\$\([^@]*\)|\$[A-Z_]+|%[A-Z_]+%|%s|<[^@]*>|\[redacted\]|\*+)$/;

export const urlPasswords: Detector = triggeredBy(/:\/\/[^\s/:"[]{0,128}:/, readPassword);

function readPassword(text: string, index: number, report: Report): undefined {
  const [, user = '', password] = matchAt(CREDENTIALS, text, index) ?? [];
  if (!password || PLACEHOLDER.test(password)) return;
  const start = index + '://'.length;
  const end = start + user.length + 1 + password.length;
  // With this password, GitHub takes the user's name as the token.
  report(password === 'x-oauth-basic' ? start : end - password.length, end);
}
