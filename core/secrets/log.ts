// Wraps a pino logger so that secrets never reach the log.
import { type Logger, pino } from 'pino';
import type { SecretMask } from '../model/entry.js';
import { bothMasks } from './secrets.js';

/** The log's own field names are never masked, or a caller's password "level" would rename a field. */
const OWN_KEYS: ReadonlySet<string> = new Set(
  'level time pid hostname msg plugin tool prompt resource requestId reference err type message stack code'.split(
    ' ',
  ),
);

const { streamSym } = pino.symbols;

/** A logger that masks these secrets in each line and in those of its children, at once with those that `log` masks. */
export function maskingLog(log: Logger, secrets: () => SecretMask | undefined): Logger {
  const stream = Reflect.get(log, streamSym);
  const target = stream.secrets ? stream.target : stream;
  const all = () => bothMasks(secrets(), stream.secrets?.());
  const write = (line: string) => target.write(all()?.forLog().maskJson(line, OWN_KEYS) ?? line);
  return Object.assign(log.child({}), { [streamSym]: { write, target, secrets: all } });
}

/** A logger that replaces the content of each line with `msg`, and keeps only its level, time and origin. */
export function withholdingLog(log: Logger, msg: string): Logger {
  const stream = Reflect.get(log, streamSym);
  const write = (line: string) => {
    const { level, time, pid, hostname, reference } = JSON.parse(line);
    stream.write(`${JSON.stringify({ level, time, pid, hostname, ...log.bindings(), reference, msg })}\n`);
  };
  return Object.assign(log.child({}), { [streamSym]: { write } });
}
