// Loads a document from a file or a URL, with the files that its `$ref`s name.
import { isUtf8 } from 'node:buffer';
import { readFile, realpath, stat } from 'node:fs/promises';
import { resolve, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { type DownloadBudget, decodeText, NetworkError, type Setup } from 'flowforge-mcp';
import { configError, OperationError, retryableError } from '../errors.js';
import { webUrl, withoutQuery } from '../http.js';
import { asTexts, type JsonObject } from '../json.js';
import type { Options } from '../options.js';
import { send } from '../request/send.js';
import { listingBudget, memoryBudget } from './budgets.js';
import { ApiDocument } from './document.js';
import { type Parsed, parse } from './parse.js';

const MAX_FILES = 10_000;
const CHECK_SERVER = 'Check the URL, and that its server is up.';

/** Only references to files under the document's own folder are followed. */
export async function readDocument(
  options: Options,
  { folder, signal }: Setup,
  budget: DownloadBudget,
): Promise<ApiDocument> {
  const loader = new FileLoader(options, signal, budget);
  const { spec } = options;
  const start = /^(https?|file):/i.test(spec) ? new URL(spec) : pathToFileURL(resolve(folder, spec));
  const { bytes, url } = await loader.read(start);
  const spendMemory = memoryBudget();
  const main = await parse(bytes, labelOf(start), spendMemory);
  const files = new Map<string, unknown>([['', main.root]]);
  const document = new ApiDocument(files, url, labelOf(start));

  const pending = [{ url, parsed: main }];
  for (const from of pending) {
    for (const [holder, ref] of referencesIn(from.parsed, document)) {
      if (from.parsed !== main) document.sourceUrls.set(holder, from.url);
      else if (ref.startsWith('#')) continue;
      const { key } = document.locate(ref, from.url);
      if (files.has(key)) continue;
      try {
        if (files.size >= MAX_FILES) throw new OperationError(`the document has over ${MAX_FILES} files.`);
        const part = await loader.readReferenced(key, url);
        const parsed = await parse(part.bytes, 'the file', spendMemory);
        files.set(key, parsed.root);
        pending.push({ url: part.url, parsed });
      } catch (error) {
        signal.throwIfAborted();
        files.set(key, error);
      }
    }
  }
  document.spendListing = listingBudget(options.documentBytes - loader.bytesLeft);
  return document;
}

function* referencesIn(
  { referrers, mappings }: Parsed,
  { schemas }: ApiDocument,
): Iterable<[JsonObject, string]> {
  for (const referrer of referrers) yield [referrer, referrer.$ref as string];
  for (const mapping of mappings) {
    for (const ref of asTexts(Object.values(mapping))) if (!Object.hasOwn(schemas, ref)) yield [mapping, ref];
  }
}

interface LoadedFile {
  readonly bytes: Buffer;
  /** Where it was found, after redirects. */
  readonly url: URL;
}

class FileLoader {
  bytesLeft: number;

  constructor(
    private readonly options: Options,
    private readonly signal: AbortSignal,
    private readonly budget: DownloadBudget,
  ) {
    this.bytesLeft = options.documentBytes;
  }

  async read(url: URL, mayVisit?: (url: URL) => boolean): Promise<LoadedFile> {
    const found = url.protocol === 'file:' ? await this.open(url) : await this.download(url, mayVisit);
    this.bytesLeft -= found.bytes.length;
    return found;
  }

  /** A file that a `$ref` names. */
  async readReferenced(address: string, document: URL): Promise<LoadedFile> {
    const folder = new URL('.', document);
    const isInside = ({ href, pathname }: URL) => href.startsWith(folder.href) && !/%2f|%5c/i.test(pathname);
    const outside = new OperationError("it is outside the document's folder.");
    if (!URL.canParse(address) || !isInside(new URL(address))) throw outside;
    const url = new URL(address);
    if (url.protocol === 'file:') {
      const real = await realpath(url).catch(() =>
        Promise.reject(new OperationError('there is no such file.')),
      );
      if (!real.startsWith((await realpath(folder)).replace(/[\\/]?$/, sep))) throw outside;
    } else if (!this.options.remoteRefs) {
      throw new OperationError(
        "it is a URL. Set `remoteRefs: true` to fetch those under the document's folder.",
      );
    }
    return this.read(url, isInside);
  }

  private async open(url: URL): Promise<LoadedFile> {
    const refuse = (cause: string) =>
      configError(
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

  private async download(url: URL, mayVisit?: (url: URL) => boolean): Promise<LoadedFile> {
    let reached = url;
    const fail = (error: unknown): never => {
      if (!(error instanceof NetworkError)) throw error;
      if (error.code === 'TOO_LARGE') throw this.tooLarge(url);
      throw retryableError(
        `Cannot fetch ${labelOf(url)}: ${error.afterRedirect(url, reached).message}. ${CHECK_SERVER}`,
      );
    };
    const request = { method: 'GET', url, headers: { accept: 'application/json, application/yaml, */*' } };
    const received = await send(request, this.credentials(url), this.signal, mayVisit).catch(fail);
    const { response } = received;
    reached = received.url;
    if (!response.ok) {
      const { status } = response;
      response.discard();
      const who = reached.origin === url.origin ? 'it' : `it redirected to ${reached.origin}, which`;
      throw retryableError(`Cannot fetch ${labelOf(url)}: ${who} answered ${status}. ${fixFor(status)}`);
    }
    const bytes = await response.read(this.bytesLeft, this.budget).catch(fail);
    // A server may declare another encoding than UTF-8, which is all that the parser reads.
    const text = isUtf8(bytes) ? undefined : decodeText(bytes, response.headers.get('content-type') ?? '');
    return { bytes: text === undefined ? bytes : Buffer.from(text), url: received.url };
  }

  /** The API's `headers` and `query` are sent only if the configured `baseUrl` has the same origin as the document. */
  private credentials(url: URL) {
    const { spec, specHeaders, baseUrl = '', headers, query } = this.options;
    const { origin } = new URL(spec);
    return webUrl(baseUrl)?.origin === origin && url.origin === origin
      ? { origin, headers: { ...headers, ...specHeaders }, query }
      : { origin, headers: specHeaders, query: {} };
  }

  private tooLarge(url: URL): Error {
    return configError(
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
