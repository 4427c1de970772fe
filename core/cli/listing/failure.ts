// The error for a listing that `check` cannot read.
import { badSetup, type StartupError } from '../../diagnostics/startup-error.js';
import { clip } from '../../model/json.js';
import { printable } from '../report/printable.js';

/** `cause` may quote a file or a server, so it is cut and escaped. */
export function failure(cause: string, fix = ''): StartupError {
  const shown = printable(clip(cause, 600));
  return badSetup('listing-unreadable', `${shown}${/[.…]$/.test(shown) ? '' : '.'} ${fix}`.trimEnd());
}
