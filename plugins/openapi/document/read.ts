import { isUtf8 } from 'node:buffer';
import { readFile, realpath, stat } from 'node:fs/promises';
import { resolve, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { type DownloadBudget, decodeText, NetworkError, type Setup } from 'flowforge-mcp';
import { badApi, Unservable, unavailable } from '../failures.js';
import { webUrl, withoutQuery } from '../http.js';
import { asTexts, type JsonObject } from '../json.js';
import type { Options } from '../options.js';
import { send } from '../request/send.js';
import { Document } from './document.js';
import { MemoryBudget } from './memory-budget.js';
import { type Parsed, parse } from './parse.js';

const MAX_FILES = 10_000;
const CHECK_SERVER = 'Check the URL, and that its server is up.';

/** Reads the document, and the files under its folder that it refers to. */
export async function readDocument(
  options: Options,
  { folder, signal }: Setup,
  budget: DownloadBudget,
): Promise<Document> {
  const reader = new Reader(options, signal, budget);
  const { spec } = options;
  const start = /^(https?|file):/i.test(spec) ? new URL(spec) : pathToFileURL(resolve(folder, spec));
  const { bytes, url } = await reader.read(start);
  const memory = new MemoryBudget();
  const own = await parse(bytes, labelOf(start), memory);
  const files = new Map<string, unknown>([['', own.root]]);
  const document = new Document(files, url, labelOf(start));

  const pending = [{ url, parsed: own }];
  for (const from of pending) {
    for (const [holder, ref] of referencesIn(from.parsed, document)) {
      if (from.parsed !== own) document.homes.set(holder, from.url);
      else if (ref.startsWith('#')) continue;
      const { key } = document.locate(ref, from.url);
      if (files.has(key)) continue;
      try {
        if (files.size >= MAX_FILES) throw new Unservable(`the document has over ${MAX_FILES} files.`);
        const part = await reader.readPart(key, url);
        const parsed = await parse(part.bytes, 'the file', memory);
        files.set(key, parsed.root);
        pending.push({ url: part.url, parsed });
      } catch (error) {
        signal.throwIfAborted();
        files.set(key, error);
      }
    }
  }
  document.allowance.grow(options.documentBytes - reader.bytesLeft);
  return document;
}

function* referencesIn(
  { referrers, mappings }: Parsed,
  { schemas }: Document,
): Iterable<[JsonObject, string]> {
  for (const referrer of referrers) yield [referrer, referrer.$ref as string];
  for (const mapping of mappings) {
    for (const ref of asTexts(Object.values(mapping))) if (!Object.hasOwn(schemas, ref)) yield [mapping, ref];
  }
}

interface Read {
  readonly bytes: Buffer;
  /** Where it was found, after redirects. */
  readonly url: URL;
}

class Reader {
  bytesLeft: number;

  constructor(
    private readonly options: Options,
    private readonly signal: AbortSignal,
    private readonly budget: DownloadBudget,
  ) {
    this.bytesLeft = options.documentBytes;
  }

  async read(url: URL, mayVisit?: (url: URL) => boolean): Promise<Read> {
    const found = url.protocol === 'file:' ? await this.open(url) : await this.download(url, mayVisit);
    this.bytesLeft -= found.bytes.length;
    return found;
  }

  /** A file that a `$ref` names. */
  async readPart(address: string, document: URL): Promise<Read> {
    const folder = new URL('.', document);
    const isInside = ({ href, pathname }: URL) => href.startsWith(folder.href) && !/%2f|%5c/i.test(pathname);
    const outside = new Unservable("it is outside the document's folder.");
    if (!URL.canParse(address) || !isInside(new URL(address))) throw outside;
    const url = new URL(address);
    if (url.protocol === 'file:') {
      const real = await realpath(url).catch(() => Promise.reject(new Unservable('there is no such file.')));
      if (!real.startsWith((await realpath(folder)).replace(/[\\/]?$/, sep))) throw outside;
    } else if (!this.options.remoteRefs) {
      throw new Unservable("it is a URL. Set `remoteRefs: true` to fetch those under the document's folder.");
    }
    return this.read(url, isInside);
  }

  private async open(url: URL): Promise<Read> {
    const refuse = (cause: string) =>
      badApi(
        'openapi-missing',
        `Cannot read ${labelOf(url)}: ${cause}. Give the path or URL of the document.`,
      );
    const fail = ({ code }: { code: string }) =>
      Promise.reject(refuse(code === 'ENOENT' ? 'no such file' : code));
    const stats = await stat(url).catch(fail);
    if (!stats.isFile()) throw refuse('it is not a file');
    if (stats.size > this.bytesLeft) throw this.tooLarge(url);
    return { bytes: await readFile(url).catch(fail), url };
  }

  private async download(url: URL, mayVisit?: (url: URL) => boolean): Promise<Read> {
    const fail = (error: unknown): never => {
      if (!(error instanceof NetworkError)) throw error;
      if (error.code === 'TOO_LARGE') throw this.tooLarge(url);
      throw unavailable(`Cannot fetch ${labelOf(url)}: ${error.message}. ${CHECK_SERVER}`);
    };
    const request = { method: 'GET', url, headers: { accept: 'application/json, application/yaml, */*' } };
    const arrival = await send(request, this.credentials(url), this.signal, mayVisit).catch(fail);
    const { response } = arrival;
    if (!response.ok) {
      const { status } = response;
      response.discard();
      throw unavailable(`Cannot fetch ${labelOf(url)}: it answered ${status}. ${fixFor(status)}`);
    }
    const bytes = await response.read(this.bytesLeft, this.budget).catch(fail);
    // A server may declare another encoding than UTF-8, which is all that the parser reads.
    const text = isUtf8(bytes) ? undefined : decodeText(bytes, response.headers.get('content-type') ?? '');
    return { bytes: text === undefined ? bytes : Buffer.from(text), url: arrival.url };
  }

  /** The API's own credentials go with the request only if the operator has put the API at the same origin. */
  private credentials(url: URL) {
    const { spec, specHeaders, baseUrl = '', headers, query } = this.options;
    const { origin } = new URL(spec);
    return webUrl(baseUrl)?.origin === origin && url.origin === origin
      ? { origin, headers: { ...headers, ...specHeaders }, query }
      : { origin, headers: specHeaders, query: {} };
  }

  private tooLarge(url: URL): Error {
    return badApi(
      'openapi-too-large',
      `${labelOf(url)} takes the document past ${this.options.documentBytes} bytes. Raise \`documentBytes\`.`,
    );
  }
}

function labelOf(url: URL): string {
  return url.protocol === 'file:' ? fileURLToPath(url) : withoutQuery(url);
}

function fixFor(status: number): string {
  if (status === 401 || status === 403) return 'Put its credentials in `specHeaders`.';
  if (status !== 404 && status !== 410) return CHECK_SERVER;
  return 'Check the URL: it must be that of the document itself, such as /openapi.json.';
}
