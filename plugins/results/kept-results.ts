// Keeps results in the store, encrypted and in chunks, so that reading a page does not load the whole.
import { randomBytes } from 'node:crypto';
import {
  type Call,
  type Context,
  inject,
  type KeyValues,
  OPTIONS,
  type Origin,
  Service,
  Store,
  ToolError,
} from 'flowforge-mcp';
import { limitsFor, type Options } from './options.js';
import { Quota, type Usage } from './quota.js';

const CHUNK_CHARS = 256 * 1024;
/** What a stored value takes besides its JSON: its key, its nonce and its rows. */
const OVERHEAD_BYTES = 256;
const ID = /^r[\da-f]{24}$/;

/** What is kept of a result. */
export interface Whole {
  readonly text: string;
  /** Its JSON, if both that and another text were cut. */
  readonly json?: string;
}

/** Stored under the id. The chunks are under `ID/0` and so on, and hold the text and then any JSON. */
interface Header {
  readonly caller: string;
  /** Unset for the main endpoint. */
  readonly profile?: string;
  readonly origins: readonly Origin[];
  readonly textChars: number;
  readonly jsonChars: number;
}

export interface KeptResult extends Pick<Header, 'textChars' | 'jsonChars'> {
  /** A part of the text, which any JSON follows. */
  read(from: number, to: number): Promise<string>;
}

@Service()
export class KeptResults {
  private readonly values: KeyValues;

  constructor(
    @inject(Store) store: Store,
    @inject(Quota) private readonly quota: Quota,
    @inject(OPTIONS) private readonly options: Options,
  ) {
    this.values = store.encrypted;
  }

  /** Gives its id. @throws QuotaExceeded, StoreError */
  async keep({ text, json = '' }: Whole, { ctx, taskExpiresAt = 0 }: Call): Promise<string> {
    // A task's preview can be fetched until the task expires.
    const ttlMs = Math.max(limitsFor(this.options, ctx).ttlMs, taskExpiresAt - Date.now());
    const [id, caller] = [`r${randomBytes(12).toString('hex')}`, ctx.callerId ?? ''];
    const { profile, origins } = ctx;
    const header: Header = { caller, profile, origins, textChars: text.length, jsonChars: json.length };
    const chunks = chunksOf(text + json);
    const bytes = [header, ...chunks].reduce((sum: number, value) => sum + storedBytes(value), 0);
    const usage = { id, caller, bytes, chunks: chunks.length, expires_at: Date.now() + ttlMs };
    const evicted = await this.quota.reserve(usage);
    try {
      await Promise.all(evicted.map((old) => this.delete(old)));
      // One after another, so that a large result holds up no other use of the store.
      for (const [index, chunk] of chunks.entries())
        await this.values.set(`${id}/${index}`, chunk, { ttlMs });
      await this.values.set(id, header, { ttlMs });
      // A result that evicted this one meanwhile has deleted only what was written by then.
      await this.quota.confirm(id);
      return id;
    } catch (error) {
      // What a broken store cannot delete expires.
      await this.delete(usage)
        .then(() => this.quota.release(id))
        .catch(() => {});
      throw error;
    }
  }

  /** Another caller's result is as unknown as a wrong id. */
  async open(id: string, ctx: Context): Promise<KeptResult> {
    const header = ID.test(id) ? await this.values.get<Header>(id) : undefined;
    if (header?.caller !== (ctx.callerId ?? '')) throw unknownResult();
    // Origins alone would not do: an answer of find_tools names the tools of the endpoint that gave it.
    if (ctx.profile !== undefined && ctx.profile !== header.profile)
      throw new ToolError('This result came from outside this profile. Read it where the call was made.');
    if (!ctx.mayReceive(header.origins)) {
      throw new ToolError(
        ctx.profile === undefined
          ? 'This caller no longer has the scopes of the tool that this result came from.'
          : 'This caller may no longer use the tool that this result came from, or its server is down. In that case, try again later.',
      );
    }
    const { textChars, jsonChars } = header;
    return { textChars, jsonChars, read: (from, to) => this.read(id, from, to) };
  }

  private async read(id: string, from: number, to: number): Promise<string> {
    const parts: string[] = [];
    for (let start = from - (from % CHUNK_CHARS); start < to; start += CHUNK_CHARS) {
      const chunk = await this.values.get<string>(`${id}/${start / CHUNK_CHARS}`);
      if (chunk === undefined) throw unknownResult();
      parts.push(chunk.slice(Math.max(from - start, 0), to - start));
    }
    return parts.join('');
  }

  private async delete({ id, chunks }: Usage): Promise<void> {
    const keys = [id, ...Array.from({ length: chunks }, (_, index) => `${id}/${index}`)];
    await Promise.all(keys.map((key) => this.values.delete(key)));
  }
}

function chunksOf(text: string): string[] {
  return Array.from({ length: Math.ceil(text.length / CHUNK_CHARS) }, (_, index) =>
    text.slice(index * CHUNK_CHARS, (index + 1) * CHUNK_CHARS),
  );
}

function storedBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value)) + OVERHEAD_BYTES;
}

function unknownResult(): ToolError {
  return new ToolError(
    'No result is kept under this id: it is mistyped, has expired, or made room for your later ones. Repeat the call only if that is safe.',
  );
}
