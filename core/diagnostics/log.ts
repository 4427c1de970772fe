import { type DestinationStream, type Logger, pino } from 'pino';

// A write costs a tenth of a call, so the lines of a busy moment share one.
const BATCH_MS = 10;
let batch = '';

/** Always on stderr: readable on a terminal, JSON otherwise. Whoever asks for `batched` must flush on exit. */
export async function createLog(level: string, { batched = false } = {}): Promise<Logger> {
  const destination = process.stderr.isTTY ? await terminal() : batched ? { write: enqueue } : process.stderr;
  return pino({ level, serializers: { err: serializeError } }, destination);
}

/** Writes the lines that are still waiting. */
export function flushLog(): void {
  if (batch) process.stderr.write(batch);
  batch = '';
}

function enqueue(line: string): void {
  if (!batch) setTimeout(flushLog, BATCH_MS);
  batch += line;
}

// An error's other properties often hold the request that failed, credentials included.
function serializeError(error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  const { type, message, stack, code } = pino.stdSerializers.err(error);
  return { type, message, stack, code };
}

async function terminal(): Promise<DestinationStream> {
  const { prettyFactory } = await import('pino-pretty');
  const prettify = prettyFactory({
    colorize: !process.env.NO_COLOR,
    singleLine: true,
    ignore: 'pid,hostname',
  });
  return { write: (line) => process.stderr.write(prettify(withoutControls(line))) };
}

// JSON escapes control characters, but prettifying would turn them back into cursor movements.
function withoutControls(json: string): string {
  return json.replace(/\\(u00[01][\da-f]|[rbf])|\\.|([\x7f-\x9f])/g, (match, escaped, raw) =>
    escaped || raw ? '\uFFFD' : match,
  );
}
