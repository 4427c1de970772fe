// Reads the message, file and line of an error that the user's code threw.
import { relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Location } from '../model/entry.js';
import { clip } from '../model/json.js';

const LONGEST_MESSAGE = 16_384;
// This module is in core/ when bundled, and one folder further down when run from source.
const CORE = fileURLToPath(new URL('.', import.meta.url)).replace(/diagnostics.$/, '');
// With source maps on, the host's frames name its source instead.
const SOURCE = CORE.replace(/dist[\\/](?=core.$)/, '');
// A stack frame, or the line that Node puts above a syntax error.
const FRAME = /^(?:\s+at (async )?(?:.*? \()?)?((?:file:\/\/|\/|[A-Za-z]:\\).*?):(\d+)(?::\d+)?\)?$/gm;

/** The innermost place in a stack that is the user's own code, or failing that a package's. */
export function locate({ stack = '' }: { readonly stack?: string }): Location | undefined {
  let inPackage: Location | undefined;
  let isPastHost = false;
  for (const [, awaits, where = '', line] of stack.matchAll(FRAME)) {
    const place = { file: where.startsWith('file:') ? fileURLToPath(where) : where, line: Number(line) };
    if (place.file.startsWith(CORE) || place.file.startsWith(SOURCE)) isPastHost = true;
    // An async frame that only awaits the host, such as the command-line parser's, is not the cause.
    else if (awaits && isPastHost) break;
    else if (place.file.includes('node_modules')) inPackage ??= place;
    else return place;
  }
  return inPackage;
}

/** Sets an error's stack to this file and line, for errors to which Node gives no location. */
export function placed<E extends Error>(error: E, file: string, line: number): E {
  return Object.assign(error, { stack: `${error.name}: ${error.message}\n    at ${file}:${line}:1` });
}

/** A path as a message shows it: relative when it is inside the working folder. */
export function shortPath(path: string): string {
  const inside = relative(process.cwd(), path);
  return inside === '' || inside.split(sep)[0] === '..' ? path : inside;
}

/** ` (file:line)` for a message, or nothing if the place is unknown. */
export function at(trace: unknown): string {
  const place = typeof trace === 'object' && trace !== null ? locate(trace) : undefined;
  return place ? ` (${shortPath(place.file)}:${place.line})` : '';
}

/** What the user's code threw, and where, without the stack. */
export function describeThrown(error: unknown): string {
  try {
    return `${messageOf(error)}${at(error)}`;
  } catch {
    return messageOf(error);
  }
}

/** The message, and those of the errors that caused it, as in "fetch failed: connect ECONNREFUSED". Never throws. */
export function causesOf(error: unknown, depth = 4): string {
  const message = messageOf(error);
  try {
    const { cause } = Object(error);
    const inner = cause && depth > 0 ? causesOf(cause, depth - 1) : '';
    return message.includes(inner) ? message : `${message}: ${inner}`;
  } catch {
    return message;
  }
}

/** Never throws, whatever was thrown. */
export function messageOf(error: unknown): string {
  try {
    // Node reports a refused connection to `localhost` as one error for each address, under an empty message.
    if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
    return clip(String(error instanceof Error ? error.message : error), LONGEST_MESSAGE);
  } catch {
    return 'What was thrown cannot be read.';
  }
}
