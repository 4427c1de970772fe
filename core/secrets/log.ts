import { type Logger, pino } from 'pino';
import type { Secrets } from './secrets.js';

/** A caller chooses its secret arguments, and a password such as "level" must not rename a field. */
const OWN_KEYS: ReadonlySet<string> = new Set(
  'level time pid hostname msg plugin tool prompt resource requestId reference err type message stack code'.split(
    ' ',
  ),
);

/** A logger that masks these secrets in each line, and in those of its children. */
export function maskingLog(log: Logger, secrets: Secrets): Logger {
  return rewritingLog(log, (line) => (secrets.isEmpty ? line : secrets.maskJson(line, OWN_KEYS)));
}

/** A logger whose lines say only where they come from, and `msg`. */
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
