// The places that audit lines can go to: the log, a file or a function.
import { resolve } from 'node:path';
import type { Logger } from 'pino';
import type { AuditSink } from '../config/audit.js';
import type { Config } from '../config/schema.js';
import { badSetup } from '../diagnostics/startup-error.js';
import type { AuditLine } from '../model/audit-line.js';
import { wireText } from '../model/wire-text.js';
import { WorkCounter, within } from '../time/deadline.js';
import { LineFile } from './line-file.js';

/** Where the audit trail goes. */
export interface Sink {
  write(line: AuditLine): void;
  /** Resolves once every line has been taken. */
  close(): Promise<void>;
}

/** Throws if the file cannot be opened. */
export function openSink(
  { audit, folder, limits }: Pick<Config, 'audit' | 'folder' | 'limits'>,
  log: Logger,
): Sink {
  if (!audit) return logSink(log);
  const always = log.child({}, { level: 'info' });
  if (audit.to === 'stderr') return logSink(always);
  // The line goes with the report, so that it is not lost.
  const report = (err: unknown, line: AuditLine) =>
    always.error({ err, line }, 'an audit line could not be written to audit.to');
  if (typeof audit.to === 'string') return fileSink(resolve(folder, audit.to), report);
  return functionSink(audit.to, report, limits.shutdownMs);
}

export function logSink(log: Logger): Sink {
  // The log has a time of its own.
  return { write: ({ time: _, ...line }) => log.info(line, 'audit'), close: async () => {} };
}

type Report = (error: unknown, line: AuditLine) => void;

/** Each line is written before the call is answered, so not even a crash loses one. */
function fileSink(path: string, report: Report): Sink {
  let file: LineFile | undefined;
  try {
    file = new LineFile(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw badSetup(
      'audit-unwritable',
      `audit.to: ${path} cannot be opened (${code}). Make its folder, or name another file.`,
    );
  }
  return {
    write(line) {
      let target = file;
      try {
        // A call may end after the file was closed.
        target ??= new LineFile(path);
        target.append(wireText(JSON.stringify({ ...line, msg: 'audit' })));
      } catch (error) {
        report(error, line);
      }
      if (target !== file) target?.close();
    },
    async close() {
      file?.close();
      file = undefined;
    },
  };
}

function functionSink(sink: AuditSink, report: Report, shutdownMs: number): Sink {
  const pending = new Set<AuditLine>();
  const work = new WorkCounter();
  const send = async (line: AuditLine) => sink({ ...line });
  return {
    write(line) {
      pending.add(line);
      work.begin();
      send(line)
        .catch((error) => report(error, line))
        .finally(() => {
          pending.delete(line);
          work.end();
        });
    },
    close: () =>
      within(shutdownMs, work.idle(), () => {
        for (const line of pending) report(new Error('It was not taken within limits.shutdownMs.'), line);
      }),
  };
}
