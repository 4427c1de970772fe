import { badSetup, type StartupError } from '../../diagnostics/startup-error.js';
import { printable } from '../report/printable.js';

const LONGEST_CAUSE = 600;

/** The cause may quote a file or a server, so it is cut short and made inert. */
export function failure(cause: string, fix: string): StartupError {
  const shown = cause.length > LONGEST_CAUSE ? `${cause.slice(0, LONGEST_CAUSE)}…` : cause;
  return badSetup('listing-unreadable', `${printable(shown)}${/[.…]$/.test(shown) ? '' : '.'} ${fix}`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
