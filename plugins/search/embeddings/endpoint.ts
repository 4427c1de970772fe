// Gets vectors from an OpenAI-compatible embeddings endpoint.
import { clip, isSafeToParse, moveLogin, type Secrets, sendWithinOrigin, z } from 'flowforge-mcp';
import type { Embedder } from './embedder.js';
import { MAX_DIMENSIONS } from './vectors.js';

/** A number may take 24 characters, and be indented on a line of its own. */
const BYTES_PER_VECTOR = 48 * MAX_DIMENSIONS;
const ERROR_BYTES = 16 * 1024;
/** Some endpoints take only a few texts at once. */
const MAY_BE_TOO_MANY = new Set([400, 413, 422]);

const answerSchema = z.object({
  data: z.array(
    z.object({
      index: z.int().optional(),
      embedding: z.custom<number[]>((value) => Array.isArray(value) && value.every(Number.isFinite)),
    }),
  ),
});

export class Endpoint implements Embedder {
  readonly id: string;
  readonly batchMs = 120_000;
  private readonly url: URL;
  private readonly headers: Record<string, string>;

  constructor(
    address: string,
    private readonly model: string,
    given: Readonly<Record<string, string>>,
    private readonly secrets: Secrets,
  ) {
    const { url, headers } = moveLogin(address, Object.entries(given));
    secrets.addUrl(address).addNamed(headers);
    const path = url.pathname.replace(/\/$/, '') || '/v1';
    url.pathname = /\/embeddings$/.test(path) ? path : `${path}/embeddings`;
    this.url = url;
    this.headers = { 'content-type': 'application/json', accept: 'application/json', ...headers };
    this.id = `${url.origin}${url.pathname} ${model}`;
  }

  async embed(texts: readonly string[], signal: AbortSignal): Promise<number[][]> {
    const body = JSON.stringify({ model: this.model, input: texts });
    const response = await sendWithinOrigin(this.url, {
      method: 'POST',
      headers: this.headers,
      body,
      signal,
    });
    if (MAY_BE_TOO_MANY.has(response.status) && texts.length > 1) {
      response.discard();
      const half = Math.ceil(texts.length / 2);
      return [
        ...(await this.embed(texts.slice(0, half), signal)),
        ...(await this.embed(texts.slice(half), signal)),
      ];
    }
    if (!response.ok) {
      // It may repeat a header, whatever that is called. Masking comes first, as a cut could split a secret.
      const sent = Object.values(this.headers).reduce((all, value) => all.add(value), this.secrets.child());
      const reason = sent.mask(String(await response.readStart(ERROR_BYTES)));
      throw new Error(`the endpoint answered HTTP ${response.status} ${clip(reason)}`.trim());
    }
    const limit = (texts.length + 1) * BYTES_PER_VECTOR;
    const items = itemsOf(String(await response.read(limit)), limit);
    const vectors = new Map(items.map(({ index, embedding }, position) => [index ?? position, embedding]));
    const ordered = texts.map((_, index) => vectors.get(index));
    if (items.length !== texts.length || ordered.includes(undefined))
      throw new Error('the endpoint did not give one vector for each text');
    return ordered as number[][];
  }
}

function itemsOf(json: string, limit: number): z.output<typeof answerSchema>['data'] {
  try {
    return answerSchema.parse(isSafeToParse(json, limit) && JSON.parse(json)).data;
  } catch {
    throw new Error(
      'the answer is not { data: [{ index, embedding: [NUMBER…] }] }; `url` must be an OpenAI-compatible one, which usually ends in /v1',
    );
  }
}
