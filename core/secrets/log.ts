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
  const { streamSym } = pino.symbols;
  const stream = Reflect.get(log, streamSym);
  const write = (line: string) => stream.write(secrets.isEmpty ? line : secrets.maskJson(line, OWN_KEYS));
  return Object.assign(log.child({}), { [streamSym]: { write } });
}
