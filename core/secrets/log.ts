import { type Logger, pino } from 'pino';
import type { Secrets } from './secrets.js';

/** A logger that masks these secrets in each line, and in those of its children. */
export function maskingLog(log: Logger, secrets: Secrets): Logger {
  const { streamSym } = pino.symbols;
  const stream = Reflect.get(log, streamSym);
  const write = (line: string) => stream.write(secrets.isEmpty ? line : secrets.maskJson(line));
  return Object.assign(log.child({}), { [streamSym]: { write } });
}
