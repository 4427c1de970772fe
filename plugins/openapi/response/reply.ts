// Turns an API's HTTP response into a tool result: size limits, `select`, masking of secrets and notes for the model.
import { isUtf8 } from 'node:buffer';
import { STATUS_CODES } from 'node:http';
import {
  type DownloadBudget,
  decodeText,
  fieldsOf,
  type HttpResponse,
  isSafeToParse,
  NetworkError,
  parseJson,
  type Reply,
  reply,
  type Secrets,
  selectPaths,
  stringifyJson,
} from 'flowforge-mcp';
import { essence, isJsonType, isTextType, withoutQuery } from '../http.js';
import type { SendResult } from '../request/send.js';
import type { Endpoint } from '../tool/endpoint.js';

/** JSON may be downloaded up to this size, even past the limit of a result, because `select` can shrink it. */
const MAX_JSON_BYTES = 32 * 1024 * 1024;
const MAX_FAILURE_BYTES = 64 * 1024;
/** The most characters quoted from an error body, a header or any other text that the API controls. */
const MAX_QUOTE = 2000;
const REPORTED_HEADERS = [
  'Retry-After',
  'Location',
  'Content-Range',
  'X-Total-Count',
  'X-Next-Page',
  'Allow',
];
const HEAD_HEADERS = ['Content-Type', 'Content-Length', 'Last-Modified', 'ETag'];
/** Matches the start of JSON that needs a closing character: an array, an object or a string. */
const JSON_OPENER = /^\s*[[{"]/;
const SUCCEEDED = 'The request succeeded: do not send it again.';

export interface ResponseLimits {
  /** The largest result, in bytes. */
  readonly maxBytes: number;
  /** Shared by all responses that are being downloaded. */
  readonly budget: DownloadBudget;
}

export interface ReplyOptions extends ResponseLimits {
  readonly endpoint: Endpoint;
  readonly paths: readonly string[];
  /** The host masks results too, but it cannot recognise a truncated secret, and does not know a caller's own. */
  readonly secrets: Secrets;
  /** Lines to add after the body. */
  readonly notes: readonly string[];
}

/** The body is the first content block by itself, so that it parses. Any notes follow in a second block. */
export async function toReply(
  { response, url, writeResponse }: SendResult,
  options: ReplyOptions,
): Promise<Reply> {
  const { endpoint, secrets, maxBytes, budget } = options;
  const type = response.headers.get('content-type') ?? '';
  const status = statusOf(response);
  const quote = (text: string) => shorten(secrets.mask(text));
  const notes = [...headerNotes(response, endpoint.method).map(quote), ...options.notes];
  const textReply = (lead: string, isError?: boolean) =>
    reply({ text: [lead, ...notes].join('\n'), isError });

  if (writeResponse === response) {
    // A 302 may also lead to a login.
    const isDone = response.status === 303;
    const advice = isDone ? SUCCEEDED : 'It may have been carried out: check before you send it again.';
    return textReply(`The API answered ${status}, but its Location could not be read. ${advice}`, !isDone);
  }
  if (writeResponse) {
    const location = writeResponse.headers.get('location');
    notes.unshift(
      quote(`The API answered ${statusOf(writeResponse)}. This was read from its Location: ${location}`),
    );
  }
  if (!response.ok && response.status !== 304) {
    const bytes = await response.readStart(MAX_FAILURE_BYTES, budget);
    if (response.status < 400) notes.push('The redirect was not followed.');
    const bodyText = decodeText(bytes, type, bytes.length === MAX_FAILURE_BYTES);
    if (bodyText === undefined) notes.push('Its body is not text in the encoding that it declares.');
    else if (bodyText) notes.push(quote(selectJson(bodyText, [])?.text ?? bodyText));
    return textReply(`The API answered ${status}.`, true);
  }

  const withoutBody = (what: string, advice: string) => {
    // A write that is reported as failed would be sent again.
    const isRead = endpoint.method === 'GET';
    return textReply(`The API answered ${status}, but with ${what}. ${isRead ? advice : SUCCEEDED}`, isRead);
  };
  const tooLarge = (advice: string, room = `the ${maxBytes} bytes that a result may hold`) =>
    withoutBody(`more than ${room}`, advice);
  const askForLess = 'Ask for less, with a filter or a smaller page.';
  const isJson = isJsonType(type);
  const tooLargeAdvice =
    endpoint.takesSelect && isJson ? `It is too large even for select. ${askForLess}` : askForLess;
  const jsonBytes = Math.max(MAX_JSON_BYTES, maxBytes);
  const bytes = await response.read(isJson ? jsonBytes : maxBytes, budget).catch((error) => {
    if (error instanceof NetworkError && (error.code === 'TOO_LARGE' || error.code === 'NO_ROOM'))
      return error.code;
    throw error;
  });
  if (bytes === 'TOO_LARGE') return tooLarge(tooLargeAdvice);
  if (bytes === 'NO_ROOM')
    return tooLarge(
      'Try again shortly, or ask for less.',
      'there is room for while other large answers arrive (limits.downloadBytes)',
    );
  if (bytes.length === 0) return textReply(`The API answered ${status}, with no content.`);
  if (response.status === 202 || response.status === 206) notes.unshift(`The API answered ${status}.`);
  const noteBlocks = () => (notes.length > 0 ? [{ type: 'text' as const, text: notes.join('\n') }] : []);

  // Without Content-Length or chunking, a broken connection looks like the end of the body. Only unclosed JSON shows
  // it.
  const mayBeTruncated =
    isJson && !['content-length', 'transfer-encoding'].some((name) => response.headers.has(name));
  let text = textOf(bytes, type);
  if (text === undefined) {
    if (mayBeTruncated && endsEarly(bytes, type)) throw truncatedError();
    if ((bytes.length * 4) / 3 > maxBytes) return tooLarge(askForLess);
    const isText = isJson || isTextType(type);
    if (holdsSecret(bytes, isText, secrets))
      return withoutBody('a file that holds a credential', 'It cannot be shown.');
    if (isText)
      notes.push('The answer is given as bytes, because it is not text in the encoding that it declares.');
    return reply({ content: [binaryBlock(bytes, type, secrets.mask(withoutQuery(url))), ...noteBlocks()] });
  }

  let advice = askForLess;
  const isParsed = isJson || options.paths.length > 0;
  if (isParsed && !isSafeToParse(text, jsonBytes))
    return tooLarge(tooLargeAdvice, 'the host can parse: millions of objects, arrays or numbers');
  const json = isParsed ? selectJson(text, options.paths) : undefined;
  if (!json && mayBeTruncated && JSON_OPENER.test(text)) throw truncatedError();
  if (json) {
    const fields = quote(`Its fields: ${json.fields || 'none'}.`);
    if (json.unmatched.length > 0)
      notes.push(`${quote(`select found no ${json.unmatched.join(', ')}`)}. ${fields}`);
    if (options.paths.length > 0)
      advice = `That is after select. Select fewer fields, or ask for less, with a filter or a smaller page. ${fields}`;
    else if (endpoint.takesSelect)
      advice = `Pass select to keep only the fields that you need, or ask for less. ${fields}`;
    text = json.text;
  } else if (options.paths.length > 0) notes.push('select was not applied, because the answer is not JSON.');
  // Check the size first, to avoid masking a text that will be refused.
  if (text.length > maxBytes) return tooLarge(advice);
  text = json ? secrets.maskJson(text) : secrets.mask(text);
  // The text is sent as a JSON string, so its escapes count too.
  if (Buffer.byteLength(JSON.stringify(text)) > maxBytes) return tooLarge(advice);
  return reply({ text, content: noteBlocks() });
}

function statusOf({ status }: HttpResponse): string {
  return `${status} ${STATUS_CODES[status] ?? ''}`.trim();
}

function headerNotes({ headers }: HttpResponse, method: string): string[] {
  const links = (headers.get('link') ?? '').matchAll(/<([^<>]*)>([^<]*)/g);
  const next = [...links].find(([, , rest = '']) => /\brel\s*=\s*("[^"]*)?\bnext\b/i.test(rest))?.[1];
  const names = method === 'HEAD' ? [...REPORTED_HEADERS, ...HEAD_HEADERS] : REPORTED_HEADERS;
  return [
    ...(next ? [`Next page: ${next}`] : []),
    ...names.filter((name) => headers.get(name)).map((name) => `${name}: ${headers.get(name)}`),
  ];
}

function textOf(bytes: Buffer, type: string): string | undefined {
  if (isJsonType(type) || isTextType(type)) return decodeText(bytes, type);
  // Some servers add a charset to every type, and any bytes are valid in Latin-1. So here they must be UTF-8.
  const mayBeText = type === '' || /^(?!image\/|audio\/).*;\s*charset=/i.test(type);
  return mayBeText && isUtf8(bytes) ? decodeText(bytes) : undefined;
}

/** For JSON that cannot be decoded: whether it ends within a character, or is not closed. */
function endsEarly(bytes: Buffer, type: string): boolean {
  if (decodeText(bytes, type, true) !== undefined) return true;
  const letters = bytes.toString('latin1').replaceAll('\0', '').trimEnd();
  return JSON_OPENER.test(letters) && !/[\]}"]/.test(letters.slice(-1));
}

function truncatedError(): NetworkError {
  return new NetworkError('CUT_SHORT', 'the connection was closed before the JSON was complete');
}

/** Text in an unknown encoding may hold a secret that is escaped, or that has a NUL beside each letter. */
function holdsSecret(bytes: Buffer, isText: boolean, secrets: Secrets): boolean {
  if (!isText) return secrets.areIn(bytes);
  const letters = bytes.toString('latin1').replaceAll('\0', '');
  return secrets.areIn(bytes) || secrets.mask(letters) !== letters;
}

/** `undefined` if the text is not JSON, or is nested too deeply to walk. */
function selectJson(text: string, paths: readonly string[]) {
  try {
    const value = parseJson(text);
    const { kept, unmatched } = paths.length > 0 ? selectPaths(value, paths) : { kept: value, unmatched: [] };
    return { text: stringifyJson(kept), unmatched, fields: fieldsOf(value) };
  } catch {
    return undefined;
  }
}

function shorten(text: string): string {
  return text.length > MAX_QUOTE
    ? `${text.slice(0, MAX_QUOTE).replace(/[\ud800-\udbff]$/, '')}… (cut)`
    : text;
}

function binaryBlock(bytes: Buffer, type: string, uri: string): NonNullable<Reply['content']>[number] {
  const mimeType = essence(type) || 'application/octet-stream';
  const data = bytes.toString('base64');
  if (mimeType.startsWith('image/')) return { type: 'image', data, mimeType };
  if (mimeType.startsWith('audio/')) return { type: 'audio', data, mimeType };
  return { type: 'resource', resource: { uri, mimeType, blob: data } };
}
