// The stored form of a caller's credentials.
import { type Tokens, ToolError, z } from 'flowforge-mcp';

/** A token is renewed after this fraction of its lifetime. */
const RENEW_AT = 0.9;
const MAX_RECORD_LENGTH = 64 * 1024;

export const clientSchema = z.object({
  client_id: z.string(),
  client_secret: z.string().optional(),
  token_endpoint_auth_method: z.string().optional(),
});

const secretSchema = z.object({
  version: z.literal(1),
  kind: z.literal('secret'),
  name: z.string(),
  value: z.string(),
  savedAt: z.number(),
  usedAt: z.number().optional(),
});

const connectionSchema = z.object({
  version: z.literal(1),
  kind: z.literal('oauth'),
  /** New at each sign-in, and the same across refreshes. */
  grantId: z.string(),
  /** The plugin instance, to name the connection once the config no longer has it. */
  name: z.string(),
  savedAt: z.number(),
  usedAt: z.number().optional(),
  /** Where the tokens came from. A refresh token goes nowhere else, whatever the upstream says later. */
  server: z.object({
    issuer: z.string(),
    resource: z.string().optional(),
    metadata: z.object({
      token_endpoint: z.string(),
      token_endpoint_auth_methods_supported: z.array(z.string()).readonly().optional(),
      revocation_endpoint: z.string().optional(),
    }),
  }),
  /** Without the secret of a client from the config. */
  client: clientSchema,
  tokens: z.object({
    access_token: z.string(),
    refresh_token: z.string().optional(),
    scope: z.string().optional(),
  }),
  renewAt: z.number().optional(),
  expiresAt: z.number().optional(),
  /** The tokens were refused and cannot be renewed. */
  isEnded: z.boolean().optional(),
  /** Scopes that the upstream has asked for, which the next sign-in adds. */
  wantedScope: z.string().optional(),
});

const recordSchema = z.discriminatedUnion('kind', [secretSchema, connectionSchema]);

export type Connection = z.output<typeof connectionSchema>;
export type CredentialRecord = z.output<typeof recordSchema>;
export type State = 'missing' | 'ready' | 'ended' | 'lacksScope';

export function parseRecord(stored: unknown): CredentialRecord | undefined {
  if (stored === undefined) return undefined;
  const { data } = recordSchema.safeParse(stored);
  // The parser's own message could quote a token.
  if (!data) throw new ToolError('A stored credential is damaged, or from a newer release of the host.');
  return data;
}

/** A record with only its known fields. An upstream chooses how long its tokens are. */
export function storable<T extends CredentialRecord>(record: T): T {
  const known = parseRecord(record) as T;
  if (JSON.stringify(known).length > MAX_RECORD_LENGTH)
    throw new ToolError(`The tokens for ${record.name} are too large to keep.`);
  return known;
}

/** The fields of a connection for tokens that were just issued. */
export function issuedNow(tokens: Tokens): Pick<Connection, 'tokens' | 'renewAt' | 'expiresAt'> {
  const ms = (tokens.expires_in ?? 0) * 1000;
  const after = (part: number) => (ms > 0 && Number.isFinite(ms) ? Date.now() + ms * part : undefined);
  return { tokens, renewAt: after(RENEW_AT), expiresAt: after(1) };
}

export function isPast(time: number | undefined): boolean {
  return time !== undefined && time <= Date.now();
}

export function stateOf(record: CredentialRecord | undefined): State {
  if (record?.kind !== 'oauth') return record ? 'ready' : 'missing';
  if (record.isEnded || (!record.tokens.refresh_token && isPast(record.expiresAt))) return 'ended';
  return record.wantedScope ? 'lacksScope' : 'ready';
}
