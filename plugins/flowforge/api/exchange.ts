import { setTimeout as sleep } from 'node:timers/promises';

export interface Answer {
  readonly status: number;
  readonly text: string;
  /** Seconds. */
  readonly retryAfter?: number;
}

type Init = RequestInit & { readonly signal: AbortSignal };

const PAUSES_MS = [200, 600];
const PASSING_FAULTS = new Set([429, 500, 502, 503, 504]);
const LONGEST_RETRY_AFTER = 5;

/** Sends a request once. The body is read here, so that the signal bounds it too. */
export async function exchange(url: string, init: Init): Promise<Answer> {
  // fetch would carry the key's header along a redirect, even to another origin.
  const response = await fetch(url, { ...init, redirect: 'manual' });
  const retryAfter = Number(response.headers.get('retry-after')) || undefined;
  return { status: response.status, text: await response.text(), retryAfter };
}

/** For reads only: a repeated write can start a second run. */
export async function exchangeWithRetries(url: string, init: Init): Promise<Answer> {
  for (const pause of PAUSES_MS) {
    const answer = await exchange(url, init).catch(() => undefined);
    const asked = answer?.retryAfter ?? 0;
    if (answer && (!PASSING_FAULTS.has(answer.status) || asked > LONGEST_RETRY_AFTER)) return answer;
    await sleep(Math.max(pause, asked * 1000), undefined, { signal: init.signal });
  }
  return exchange(url, init);
}
