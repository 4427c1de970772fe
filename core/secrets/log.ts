// Wraps a pino logger so that secrets never reach the log.
import { type Logger, pino } from 'pino';
import type { Secrets } from './secrets.js';

/** The log's own field names are never masked, or a caller's password "level" would rename a field. */
const OWN_KEYS: ReadonlySet<string> = new Set(
  'level time pid hostname msg plugin tool prompt resource requestId reference err type message stack code'.split(
    ' ',
  ),
);

/** A logger that masks these secrets in each line, and in those of its children. */
export function maskingLog(log: Logger, secrets: Pick<Secrets, 'maskJson'>): Logger {
  return rewritingLog(log, (line) => secrets.maskJson(line, OWN_KEYS));
}

/** A logger that replaces the content of each line with `msg`, and keeps only its level, time and origin. */
export function withholdingLog(log: Logger, msg: string): Logger {
  return rewritingLog(log, (line) => {
    const { level, time, pid, hostname, reference } = JSON.parse(line);
    return `${JSON.stringify({ level, time, pid, hostname, ...log.bindings(), reference, msg })}\n`;
  });
}

function rewritingLog(log: Logger, rewrite: (line: string) => string): Logger {
  const { streamSym } = pino.symbols;
  const stream = Reflect.get(log, streamSym);
  const write = (line: string) => stream.write(rewrite(line));
  return Object.assign(log.child({}), { [streamSym]: { write } });
}
