// Creates the host's pino logger, which writes to stderr.
import { type DestinationStream, type Logger, pino } from 'pino';
import { clip } from '../model/json.js';
import { wireText } from '../model/wire-text.js';
import { replaceSecretsIn } from '../secrets/recognize.js';

// A write costs about a tenth as much as a tool call, so lines within this time share one write.
const BATCH_MS = 10;
const LONGEST_ERROR = 16_384;
const MAX_CAUSES = 10;
let batch = '';

/** Readable on a terminal, and JSON otherwise. With `batched`, the caller must call `flushLog` before it exits. */
export async function createLog(level: string, { batched = false } = {}): Promise<Logger> {
  const destination = process.stderr.isTTY ? await terminal() : { write: batched ? enqueue : writeJson };
  return pino({ level, serializers: { err: serializeError } }, destination);
}

/** Writes the lines that are still waiting. */
export function flushLog(): void {
  if (batch) writeJson(batch);
  batch = '';
}

function writeJson(lines: string): void {
  process.stderr.write(wireText(lines));
}

function enqueue(line: string): void {
  if (!batch) setTimeout(flushLog, BATCH_MS);
  batch += line;
}

// An error's other properties often hold the request that failed, credentials included.
function serializeError(error: unknown): unknown {
  try {
    if (!(error instanceof Error)) {
      const text = typeof error === 'object' ? JSON.stringify(error) : String(error);
      return typeof error === 'object' && fitForLog(text) === text ? JSON.parse(text) : fitForLog(text);
    }
    const chain = withCauses(error);
    const { code } = error as NodeJS.ErrnoException;
    return {
      type: error.constructor.name,
      message: fitForLog(chain.map(({ message }) => String(message)).join(': ')),
      stack: fitForLog(chain.map(({ stack }) => String(stack)).join('\ncaused by: ')),
      code: typeof code === 'string' || typeof code === 'number' ? code : undefined,
    };
  } catch {
    return { message: 'What was thrown cannot be read: reading it throws in turn.' };
  }
}

/** A driver's error often quotes its URL, password included. */
export function fitForLog(text: string): string {
  return clip(
    replaceSecretsIn(text.slice(0, 2 * LONGEST_ERROR), 'argument', () => '[redacted]'),
    LONGEST_ERROR,
  );
}

function withCauses(error: Error): Error[] {
  const chain = new Set([error]);
  for (const { cause } of chain) if (cause instanceof Error && chain.size < MAX_CAUSES) chain.add(cause);
  return [...chain];
}

async function terminal(): Promise<DestinationStream> {
  const { prettyFactory } = await import('pino-pretty');
  const prettify = prettyFactory({
    colorize: !process.env.NO_COLOR,
    singleLine: true,
    ignore: 'pid,hostname',
  });
  // A client's text may hold a line break, and what follows one must not pass for a line of its own.
  const indented = (text: string) => text.replace(/\n(?!$)/g, '\n  | ');
  return { write: (line) => process.stderr.write(indented(prettify(withoutControls(line)))) };
}

// JSON escapes control characters, but prettifying would turn them back into cursor movements.
function withoutControls(json: string): string {
  return json.replace(/\\(u00[01][\da-f]|[rbf])|\\.|([\x7f-\x9f])/g, (match, escaped, raw) =>
    escaped || raw ? '\uFFFD' : match,
  );
}
