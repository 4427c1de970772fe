// The search plugin's options.
import { Hook, inject, OPTIONS, z } from 'flowforge-mcp';

const DEFAULT_MODEL = 'Xenova/all-MiniLM-L6-v2';

export interface Options {
  /** Globs of the tools that stay in the list. */
  readonly pinned: readonly string[];
  /** What each profile has in the place of `pinned`. */
  readonly profiles: Readonly<Record<string, Partial<Pick<Options, 'pinned'>>>>;
  /** The profiles that it is off in, with `''` for the main endpoint. */
  readonly offIn: readonly string[];
  /** Unset when words serve alone. */
  readonly embeddings?: EmbeddingOptions;
}

export interface EmbeddingOptions {
  readonly model: string;
  /** An OpenAI-compatible endpoint. Without it, the model runs on this machine. */
  readonly url?: string;
  readonly headers?: Readonly<Record<string, string>>;
}

const embeddings = z
  .strictObject(
    {
      model: z.string().min(1).optional(),
      url: z
        .url({ protocol: /^https?$/, error: 'Give a URL that begins with http:// or https://.' })
        .optional(),
      headers: z.record(z.string(), z.string()).optional(),
    },
    {
      error: ({ code }) =>
        code === 'invalid_type' ? 'Write true, false, { model } or { url, model }.' : undefined,
    },
  )
  .refine(({ url, model }) => !url || model, { path: ['model'], error: "Name the endpoint's model." })
  .refine(({ url, headers }) => url || !headers, {
    path: ['headers'],
    error: 'Headers need a `url` to go to.',
  })
  .transform(({ model = DEFAULT_MODEL, ...endpoint }) => ({ model, ...endpoint }));

/** A variable such as `${EMBEDDINGS}` gives text. */
const SWITCH = new Map<unknown, object | undefined>([
  [true, {}],
  ['true', {}],
  [false, undefined],
  ['false', undefined],
]);

const pinned = z.array(z.string());

export const optionsSchema: z.ZodType<Options> = z.strictObject({
  pinned: pinned.default([]),
  embeddings: z
    .preprocess((value) => (SWITCH.has(value) ? SWITCH.get(value) : value), embeddings.optional())
    .optional(),
  profiles: z.record(z.string(), z.strictObject({ pinned }).partial()).default({}),
  offIn: z.array(z.string()).default([]),
});

@Hook('activeIn')
export class OnWhereConfigured {
  constructor(@inject(OPTIONS) private readonly options: Options) {}

  run(profile = ''): boolean {
    return !this.options.offIn.includes(profile);
  }
}
