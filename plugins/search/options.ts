// The search plugin's options.
import { z } from 'flowforge-mcp';

const DEFAULT_MODEL = 'Xenova/all-MiniLM-L6-v2';

export interface Options {
  /** Globs of the tools that stay in the list. */
  readonly pinned: readonly string[];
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

export const optionsSchema: z.ZodType<Options> = z.strictObject({
  pinned: z.array(z.string()).default([]),
  embeddings: z
    .preprocess((value) => (SWITCH.has(value) ? SWITCH.get(value) : value), embeddings.optional())
    .optional(),
});
