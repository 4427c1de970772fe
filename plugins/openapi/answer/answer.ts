import { isUtf8 } from 'node:buffer';
import { STATUS_CODES } from 'node:http';
import {
  type DownloadBudget,
  decodeText,
  type HttpResponse,
  isSafeToParse,
  NetworkError,
  parseJson,
  type Reply,
  reply,
  type Secrets,
  stringifyJson,
} from 'flowforge-mcp';
import { essence, isJsonType, isTextType, withoutQuery } from '../http.js';
import type { Arrival } from '../request/send.js';
import type { Route } from '../tool/route.js';
import { fieldsOf, select } from './select.js';

/** JSON is downloaded past the limit of a result, up to this, so that `select` can cut it down. */
const MAX_JSON_BYTES = 32 * 1024 * 1024;
const MAX_FAILURE_BYTES = 64 * 1024;
/** In characters: a failure's body, and each other text that the API has a say in. */
const MAX_QUOTE = 2000;
const PASSED_ON = ['Retry-After', 'Location', 'Content-Range', 'X-Total-Count', 'X-Next-Page', 'Allow'];
const OF_HEAD = ['Content-Type', 'Content-Length', 'Last-Modified', 'ETag'];
/** How JSON begins if it must also be closed. */
const OPENS = /^\s*[[{"]/;
const SUCCEEDED = 'The request succeeded: do not send it again.';

export interface Bounds {
  /** For one result. */
  readonly maxBytes: number;
  /** For all the answers that are arriving. */
  readonly budget: DownloadBudget;
}

export interface Reading extends Bounds {
  readonly route: Route;
  readonly paths: readonly string[];
  /** Masked here as well as by the host, since a text is cut short, and some are one caller's. */
  readonly secrets: Secrets;
  /** Said after the body. */
  readonly notes: readonly string[];
}

/** An API's response as a tool's result: its body first and alone, so that it parses, then any notes. */
export async function toReply({ response, url, pointer }: Arrival, reading: Reading): Promise<Reply> {
  const { route, secrets, maxBytes, budget } = reading;
  const type = response.headers.get('content-type') ?? '';
  const status = statusOf(response);
  const quote = (text: string) => shorten(secrets.mask(text));
  const notes = [...headerNotes(response, route.method).map(quote), ...reading.notes];
  const say = (lead: string, isError?: boolean) => reply({ text: [lead, ...notes].join('\n'), isError });

  if (pointer === response) {
    // A 302 may also lead to a login.
    const isDone = response.status === 303;
    const advice = isDone ? SUCCEEDED : 'It may have been carried out: check before you send it again.';
    return say(`The API answered ${status}, but its Location could not be read. ${advice}`, !isDone);
  }
  if (pointer) {
    const location = pointer.headers.get('location');
    notes.unshift(
      quote(`The API answered ${statusOf(pointer)}. This was read from its Location: ${location}`),
    );
  }
  if (!response.ok && response.status !== 304) {
    const bytes = await response.readStart(MAX_FAILURE_BYTES, budget);
    if (response.status < 400) notes.push('The redirect was not followed.');
    const said = decodeText(bytes, type, bytes.length === MAX_FAILURE_BYTES);
    if (said === undefined) notes.push('Its body is not text in the encoding that it declares.');
    else if (said) notes.push(quote(reshape(said, [])?.text ?? said));
    return say(`The API answered ${status}.`, true);
  }

  const withoutBody = (what: string, advice: string) => {
    // A write that is reported as failed would be sent again.
    const isRead = route.method === 'GET';
    return say(`The API answered ${status}, but with ${what}. ${isRead ? advice : SUCCEEDED}`, isRead);
  };
  const tooLarge = (advice: string, room = `the ${maxBytes} bytes that a result may hold`) =>
    withoutBody(`more than ${room}`, advice);
  const askForLess = 'Ask for less, with a filter or a smaller page.';
  const isJson = isJsonType(type);
  const pastSelect =
    route.takesSelect && isJson ? `It is too large even for select. ${askForLess}` : askForLess;
  const jsonBytes = Math.max(MAX_JSON_BYTES, maxBytes);
  const bytes = await response.read(isJson ? jsonBytes : maxBytes, budget).catch((error) => {
    if (error instanceof NetworkError && (error.code === 'TOO_LARGE' || error.code === 'NO_ROOM'))
      return error.code;
    throw error;
  });
  if (bytes === 'TOO_LARGE') return tooLarge(pastSelect);
  if (bytes === 'NO_ROOM')
    return tooLarge(
      'Try again shortly, or ask for less.',
      'there is room for while other large answers arrive (limits.downloadBytes)',
    );
  if (bytes.length === 0) return say(`The API answered ${status}, with no content.`);
  if (response.status === 202 || response.status === 206) notes.unshift(`The API answered ${status}.`);
  const noteBlocks = () => (notes.length > 0 ? [{ type: 'text' as const, text: notes.join('\n') }] : []);

  // Without a length, a connection that breaks looks like the end of the body. Only the JSON can tell.
  const mayBeCut =
    isJson && !['content-length', 'transfer-encoding'].some((name) => response.headers.has(name));
  let text = textOf(bytes, type);
  if (text === undefined) {
    if (mayBeCut && endsEarly(bytes, type)) throw cutShort();
    if ((bytes.length * 4) / 3 > maxBytes) return tooLarge(askForLess);
    const isText = isJson || isTextType(type);
    if (holdsSecret(bytes, isText, secrets))
      return withoutBody('a file that holds a credential', 'It cannot be shown.');
    if (isText)
      notes.push('The answer is given as bytes, because it is not text in the encoding that it declares.');
    return reply({ content: [binaryBlock(bytes, type, secrets.mask(withoutQuery(url))), ...noteBlocks()] });
  }

  let advice = askForLess;
  const isParsed = isJson || reading.paths.length > 0;
  if (isParsed && !isSafeToParse(text, jsonBytes))
    return tooLarge(pastSelect, 'the host can parse: millions of objects, arrays or numbers');
  const json = isParsed ? reshape(text, reading.paths) : undefined;
  if (!json && mayBeCut && OPENS.test(text)) throw cutShort();
  if (json) {
    const fields = quote(`Its fields: ${json.fields || 'none'}.`);
    if (json.unmatched.length > 0)
      notes.push(`${quote(`select found no ${json.unmatched.join(', ')}`)}. ${fields}`);
    if (reading.paths.length > 0)
      advice = `That is after select. Select fewer fields, or ask for less, with a filter or a smaller page. ${fields}`;
    else if (route.takesSelect)
      advice = `Pass select to keep only the fields that you need, or ask for less. ${fields}`;
    text = json.text;
  } else if (reading.paths.length > 0) notes.push('select was not applied, because the answer is not JSON.');
  // What cannot be shown is not worth masking.
  if (text.length > maxBytes) return tooLarge(advice);
  text = json ? secrets.maskJson(text) : secrets.mask(text);
  // In a message, the text is a JSON string.
  if (Buffer.byteLength(JSON.stringify(text)) > maxBytes) return tooLarge(advice);
  return reply({ text, content: noteBlocks() });
}

function statusOf({ status }: HttpResponse): string {
  return `${status} ${STATUS_CODES[status] ?? ''}`.trim();
}

function headerNotes({ headers }: HttpResponse, method: string): string[] {
  const links = (headers.get('link') ?? '').matchAll(/<([^<>]*)>([^<]*)/g);
  const next = [...links].find(([, , rest = '']) => /\brel\s*=\s*("[^"]*)?\bnext\b/i.test(rest))?.[1];
  const names = method === 'HEAD' ? [...PASSED_ON, ...OF_HEAD] : PASSED_ON;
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
  return OPENS.test(letters) && !/[\]}"]/.test(letters.slice(-1));
}

function cutShort(): NetworkError {
  return new NetworkError('CUT_SHORT', 'the connection was closed before the JSON was complete');
}

/** Text in an unknown encoding may hold a secret that is escaped, or that has a NUL beside each letter. */
function holdsSecret(bytes: Buffer, isText: boolean, secrets: Secrets): boolean {
  if (!isText) return secrets.areIn(bytes);
  const letters = bytes.toString('latin1').replaceAll('\0', '');
  return secrets.areIn(bytes) || secrets.mask(letters) !== letters;
}

/** `undefined` if the text is not JSON, or is nested too deeply to walk. */
function reshape(text: string, paths: readonly string[]) {
  try {
    const value = parseJson(text);
    const { kept, unmatched } = paths.length > 0 ? select(value, paths) : { kept: value, unmatched: [] };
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
