import { z } from 'flowforge-mcp';
import { FRAMING_HEADER, HEADER_VALUE, TOKEN, webUrl } from './http.js';

const URL_HINT = 'Expected an http or https URL without a user name or password. Put those in `headers`.';

const url = z.string().refine((text) => webUrl(text), URL_HINT);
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
    .refine((spec) => !/^https?:/i.test(spec) || webUrl(spec), URL_HINT.replace('headers', 'specHeaders')),
  specHeaders: headers,
  remoteRefs: z.boolean().default(false),
  baseUrl: url.optional(),
  headers,
  query: z.record(z.string().min(1), scalar).default({}),
  forwardHeaders: z.array(headerName).default([]),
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
