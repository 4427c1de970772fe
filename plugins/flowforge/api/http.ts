// Sends one HTTP request to FlowForge and reads its body, with retries for reads.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type DownloadBudget,
  decodeText,
  type HttpRequest,
  isSafeToParse,
  NetworkError,
  parseJson,
  sendRequest,
} from 'flowforge-mcp';

export interface Answer {
  readonly status: number;
  readonly text: string;
  /** Seconds. */
  readonly retryAfter?: number;
}

interface Init extends HttpRequest {
  readonly signal: AbortSignal;
  /** The largest answer, in bytes. */
  readonly limit: number;
  readonly budget: DownloadBudget;
}

const PAUSES_MS = [200, 600];
const RETRYABLE_STATUSES = new Set([429, 500, 502, 503, 504]);
const MAX_RETRY_AFTER_SECONDS = 5;

/** Sends a request once, and follows no redirect. The body is read here, so that the signal bounds it too. */
export async function sendOnce(url: string, { limit, budget, ...request }: Init): Promise<Answer> {
  const response = await sendRequest(url, request);
  const { status, headers, retryAfterMs = 0 } = response;
  const text = decodeText(await response.read(limit, budget), headers.get('content-type') ?? '') ?? '';
  if (!isSafeToParse(text, limit))
    throw new NetworkError('TOO_LARGE', 'the answer has too many values to parse');
  return { status, text, retryAfter: Math.ceil(retryAfterMs / 1000) || undefined };
}

/** The JSON value with its numbers exact, or `undefined` if the text is not JSON. */
export function parseAnswer(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** For reads only: a repeated write can start a second run. */
export async function sendWithRetries(url: string, init: Init): Promise<Answer> {
  for (const pause of PAUSES_MS) {
    const answer = await sendOnce(url, init).catch((error): undefined => {
      if (error instanceof NetworkError && error.code === 'TOO_LARGE') throw error;
    });
    const asked = answer?.retryAfter ?? 0;
    if (answer && (!RETRYABLE_STATUSES.has(answer.status) || asked > MAX_RETRY_AFTER_SECONDS)) return answer;
    await sleep(Math.max(pause, asked * 1000), undefined, { signal: init.signal });
  }
  return sendOnce(url, init);
}
