// The options of one entry of the config's `apis`.
import { z } from 'flowforge-mcp';
import { FRAMING_HEADER, HEADER_VALUE, TOKEN, webUrl } from './http.js';

/** Why `webUrl` refuses a text, without quoting it. */
function urlMistake(text: string, headersKey: string): string {
  if (!/^\s*https?:\/\//i.test(text)) return 'Begin the URL with http:// or https://.';
  if (!URL.canParse(text)) return 'This is not a valid URL. Check its host and port.';
  return `The URL has a user name or password. Put those in \`${headersKey}\`.`;
}

const url = z
  .string()
  .refine((text) => webUrl(text), { error: ({ input }) => urlMistake(String(input), 'headers') });
const scalar = z.union([z.string(), z.number(), z.boolean()]).transform((value) => String(value).trim());
const headerName = z
  .string()
  .regex(TOKEN, "Expected a header's name, such as X-Api-Key.")
  .refine((name) => !FRAMING_HEADER.test(name), 'The host sets this header itself.')
  .toLowerCase();
const headers = z
  .record(
    headerName,
    scalar.refine((value) => HEADER_VALUE.test(value), 'A header holds one line of Latin-1 text.'),
  )
  .default({});

export const options = z.strictObject({
  spec: z
    .string({ error: 'Give the path or the URL of an OpenAPI document.' })
    .min(1)
    .refine((spec) => !/^https?:/i.test(spec) || webUrl(spec), {
      error: ({ input }) => urlMistake(String(input), 'specHeaders'),
    }),
  specHeaders: headers,
  remoteRefs: z.boolean().default(false),
  baseUrl: url.optional(),
  headers,
  query: z.record(z.string().min(1), scalar).default({}),
  forwardHeaders: z.array(headerName).default([]),
  cookies: z.boolean().default(false),
  oauth: z
    .strictObject({
      clientId: z.string().min(1),
      clientSecret: z.string().min(1),
      tokenUrl: url.optional(),
      scope: z.string().optional(),
    })
    .optional(),
  tags: z.array(z.string()).min(1).optional(),
  int64AsText: z.boolean().default(false),
  timeoutMs: z.int().min(1).optional(),
  answerBytes: z.int().min(1).optional(),
  documentBytes: z
    .int()
    .min(1)
    .default(64 * 1024 * 1024),
});

export type Options = z.output<typeof options>;
