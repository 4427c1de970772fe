// The options of one entry of the config's `mcpServers`.
import { z } from 'flowforge-mcp';

export const DAY_MS = 86_400_000;
/** How long a running server has to answer a request of the host's own, unless its entry sets `startMs`. */
export const ANSWER_MS = 60_000;
// YAML reads `8080` as a number, and `${NAME}` always gives text, so each option accepts both.
const text = z
  .union([z.string(), z.number(), z.boolean()], 'Write text')
  .transform(String)
  // Node's own refusal would quote the value.
  .refine((value) => !value.includes('\0'), 'Remove its NUL character');
const whole = (most: number) =>
  z
    .union([z.number(), z.string().regex(/^\d+$/).transform(Number)], 'Write a number')
    .pipe(z.int().min(1).max(most));
const flag = z.union([z.boolean(), z.stringbool()], 'Write true or false');
const address = z.url({ protocol: /^https?$/, error: 'Write a whole http:// or https:// address' });

const oauth = z.strictObject({
  /** Each caller signs in to the server. */
  perUser: flag.optional(),
  /** Each caller's token is exchanged for one of the server's. */
  exchange: flag.optional(),
  audience: text.optional(),
  clientId: text.optional(),
  clientSecret: text.optional(),
  scope: z.string().optional(),
  /** Default: client credentials if there is a secret. */
  grant: z.enum(['client_credentials', 'authorization_code']).optional(),
  issuer: address.optional(),
  authorizationUrl: address.optional(),
  tokenUrl: address.optional(),
  callbackPort: whole(65_535).optional(),
  /** As it is registered with the authorization server. `login` listens there. */
  redirectUri: z
    .url({
      protocol: /^http$/,
      hostname: /^(localhost|127\.0\.0\.1|\[::1\])$/,
      error: 'Write an address on this machine, such as http://localhost:8080/callback',
    })
    .optional(),
});

export const fields = z.strictObject({
  command: z.string().min(1).optional(),
  args: z.array(text).default([]),
  env: z.record(z.string(), text).default({}),
  envFile: z.string().min(1).optional(),
  cwd: z.string().min(1).optional(),
  url: address.optional(),
  type: z.enum(['stdio', 'http', 'streamable-http', 'sse']).optional(),
  headers: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/),
      text.pipe(
        z
          .string()
          .trim()
          .regex(/^[\t -~\x80-\xff]*$/, 'A header is one line of Latin-1 text'),
      ),
    )
    .default({}),
  oauth: oauth.optional(),
  timeoutMs: whole(DAY_MS).optional(),
  maxTimeoutMs: whole(10 * DAY_MS).optional(),
  startMs: whole(DAY_MS).optional(),
  /** Keeps a server that also has 2026-07-28 on an earlier revision. */
  protocol: text
    .pipe(z.literal('2025', 'Write 2025, or leave it out for the newest that the server has'))
    .optional(),
  /** Whether the server may have a client's roots. */
  roots: flag.default(true),
  /** Default: whether the entry uses a credential or claim of the caller's. */
  perCaller: flag.optional(),
  /** Whether a command starts at its first call. Default: whether the host is on stdio, unless it is `required`. */
  lazy: flag.optional(),
  idleMs: whole(DAY_MS).optional(),
  maxCallers: whole(100_000).optional(),
  queueMs: whole(DAY_MS).optional(),
  /** Why an entry of a client's file cannot be used. It is then shown as down, and never started. */
  unusable: z.string().optional(),
  /** The entry is unusable because its client restricts it in a way that the host cannot enforce, not by a mistake. */
  isConfined: z.boolean().optional(),
});

export type Options = z.output<typeof fields>;
export type OAuthOptions = z.output<typeof oauth>;

/** How long one attempt to connect and list may take. A command such as `uvx` or `npx` may first download its server. */
export function startMsOf({ startMs, command }: Options): number {
  return startMs ?? (command ? 3 * ANSWER_MS : ANSWER_MS);
}

export function usesClientCredentials(oauth: OAuthOptions | undefined): boolean {
  const { clientSecret, grant, perUser, exchange } = oauth ?? {};
  return Boolean(clientSecret) && grant !== 'authorization_code' && !perUser && !exchange;
}

export interface PoolLimits {
  readonly maxCallers: number;
  readonly idleMs: number;
  readonly queueMs: number;
  /** How many callers may have subscriptions, which keep a connection open. */
  readonly maxSubscribers: number;
}

const POOL_DEFAULTS = {
  // `perCaller` alone is for servers that keep state, which closing a connection loses.
  plain: { maxCallers: 100, idleMs: 600_000, queueMs: 2000 },
  process: { maxCallers: 20, idleMs: 120_000, queueMs: 30_000 },
  session: { maxCallers: 500, idleMs: 300_000, queueMs: 30_000 },
};

export function poolLimitsOf(options: Options, isPersonal: boolean): PoolLimits {
  const kind = !isPersonal ? 'plain' : options.command ? 'process' : 'session';
  const usual = POOL_DEFAULTS[kind];
  const { maxCallers = usual.maxCallers, idleMs = usual.idleMs, queueMs = usual.queueMs } = options;
  const maxSubscribers = kind === 'plain' ? maxCallers : Math.floor(maxCallers / 2);
  return { maxCallers, idleMs, queueMs, maxSubscribers };
}
