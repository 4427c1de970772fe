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

const oauth = z
  .strictObject({
    perUser: z.boolean().optional(),
    exchange: z.boolean().optional(),
    clientId: z.string().min(1).optional(),
    clientSecret: z.string().min(1).optional(),
    issuer: url.optional(),
    authorizationUrl: url.optional(),
    tokenUrl: url.optional(),
    scope: z.string().optional(),
    audience: z.string().min(1).optional(),
  })
  .superRefine((given, ctx) => {
    const { perUser, exchange, clientId, clientSecret, issuer, authorizationUrl, tokenUrl, audience } = given;
    const isShared = !perUser && !exchange;
    const mistakes: [keyof typeof given, isMade: unknown, message: string][] = [
      ['exchange', perUser && exchange, 'Set only one of perUser and exchange.'],
      ['clientId', !clientId && (isShared || clientSecret), "Give the client's ID."],
      ['clientSecret', !clientSecret && isShared, "Give the client's secret, or set perUser or exchange."],
      [
        'clientId',
        perUser && !clientId && !clientSecret && (!issuer || tokenUrl),
        'Give the ID of a client that is registered with the API, or only an issuer that registers clients.',
      ],
      ['issuer', issuer && isShared, 'It needs perUser or exchange. For client credentials, set tokenUrl.'],
      ['authorizationUrl', authorizationUrl && !perUser, 'It needs perUser.'],
      [
        'issuer',
        perUser && issuer && !authorizationUrl !== !tokenUrl,
        'Beside it, set both authorizationUrl and tokenUrl, or neither.',
      ],
      ['audience', audience && !exchange, 'It needs exchange.'],
    ];
    for (const [key, isMade, message] of mistakes)
      if (isMade) ctx.addIssue({ code: 'custom', path: [key], message });
  });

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
  oauth: oauth.optional(),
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
export type OAuthOptions = z.output<typeof oauth>;
