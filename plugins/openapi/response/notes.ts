// What a result says besides the body: the status, some headers, and warnings on the call's arguments.
import { STATUS_CODES } from 'node:http';
import { type Context, clip, clipList, type HttpResponse, undeclaredKeys } from 'flowforge-mcp';
import type { JsonObject } from '../json.js';

/** The most characters quoted from an error body, a header or any other text that the API controls. */
export const MAX_QUOTE = 2000;
export const SUCCEEDED = 'The request succeeded: do not send it again.';

const REPORTED_HEADERS = [
  'Retry-After',
  'Location',
  'Content-Range',
  'X-Total-Count',
  'X-Next-Page',
  'Allow',
];
const HEAD_HEADERS = ['Content-Type', 'Content-Length', 'Last-Modified', 'ETag'];

export function statusOf({ status }: HttpResponse): string {
  return `${status} ${STATUS_CODES[status] ?? ''}`.trim();
}

export function headerNotes({ headers }: HttpResponse, method: string): string[] {
  const links = (headers.get('link') ?? '').matchAll(/<([^<>]*)>([^<]*)/g);
  const next = [...links].find(([, , rest = '']) => /\brel\s*=\s*("[^"]*)?\bnext\b/i.test(rest))?.[1];
  const names = method === 'HEAD' ? [...REPORTED_HEADERS, ...HEAD_HEADERS] : REPORTED_HEADERS;
  return [
    ...(next ? [`Next page: ${next}`] : []),
    ...names.filter((name) => headers.get(name)).map((name) => `${name}: ${headers.get(name)}`),
  ];
}

/** Most APIs ignore a field that they do not know, and report success. */
export function undeclaredWarnings(args: JsonObject, input: JsonObject, ctx: Context): string[] {
  const { keys, hasMore } = undeclaredKeys(args, input, (path) => ctx.isFixed(path));
  if (keys.length === 0) return [];
  const named = keys.map(({ path, hint }) => (hint ? `${path} (${hint})` : path));
  const list = clipList(named, MAX_QUOTE) + (hasMore ? ', and others' : '');
  return [`Sent, but not in the API's document, so the API may have ignored it: ${list}.`];
}

export function shorten(text: string): string {
  return text.length > MAX_QUOTE ? `${clip(text, MAX_QUOTE)} (cut)` : text;
}
