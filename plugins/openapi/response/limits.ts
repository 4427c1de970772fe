// How large an answer may be, and what a model is told to do about one that is larger.
import { type Context, clipList, type DownloadBudget, type Setup } from 'flowforge-mcp';
import type { Endpoint } from '../tool/endpoint.js';

/** An answer may be downloaded up to this size, even past the limit of a result, if `select` or `results` shrinks it. */
const LARGE_BYTES = 32 * 1024 * 1024;
/** The part of a result's limit that is reserved for the notes and the result's JSON wrapper. */
const RESULT_OVERHEAD = 16 * 1024;

// These match a parameter's name in lower case, without separators.
const PAGE_SIZE =
  /^(limit|perpage|page(size|len|limit)|max(results?|items|count|records|keys)?|count|top|first|take|size|rows|range)$/;
const FILTER =
  /^(q|query|search|keywords?|filter.*|where|since|until|before|after|from|to|state|status|fields|select)$/;

export interface ResponseLimits {
  /** The largest answer that a model is given whole. */
  readonly maxBytes: number;
  /** The largest answer that is given to the results plugin to keep. Unset if that is off. */
  readonly keptBytes: number | undefined;
  /** The largest JSON that is downloaded. */
  readonly jsonBytes: number;
  /** The entry's own limit. A kept answer's preview is no longer. */
  readonly answerBytes: number;
  /** Shared by all responses that are being downloaded. */
  readonly budget: DownloadBudget;
}

export function responseLimits(
  { limits: { resultBytes } }: Setup,
  isKept: boolean,
  budget: DownloadBudget,
  answerBytes: number = Number.POSITIVE_INFINITY,
): ResponseLimits {
  const roomIn = (bytes: number) => Math.max(bytes - RESULT_OVERHEAD, Math.floor(bytes * 0.8));
  const maxBytes = Math.min(answerBytes, roomIn(resultBytes));
  const keptBytes = isKept ? roomIn(Math.max(LARGE_BYTES, resultBytes)) : undefined;
  return {
    maxBytes,
    keptBytes,
    jsonBytes: Math.max(LARGE_BYTES, keptBytes ?? maxBytes),
    answerBytes,
    budget,
  };
}

/** Names the parameters that shrink this tool's answer. Empty if it has none. */
export function askForLess({ parameters }: Endpoint, ctx: Context): string {
  const named = (pattern: RegExp) =>
    parameters
      .filter(
        ({ location, name }) =>
          location !== 'path' && pattern.test(name.toLowerCase().replace(/[^a-z]/g, '')),
      )
      .map(({ argument }) => argument);
  const names = [...named(PAGE_SIZE), ...named(FILTER)].filter((name) => !ctx.isFixed(name));
  return names.length > 0 ? `Ask for less, with ${clipList(names, 200)}.` : '';
}

export function maySelect({ takesSelect }: Endpoint, ctx: Context): boolean {
  return takesSelect && !ctx.isFixed('select');
}
