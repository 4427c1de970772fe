import { z } from 'zod';

const NO_SECRET =
  'The secret is missing or empty. If it comes from an environment variable, set that variable.';

/** Takes `undefined` as a type, so that `process.env.NAME` compiles; an unset variable is refused at startup. */
function required<S extends z.ZodType<string, string>>(schema: S): z.ZodPipe<z.ZodOptional<z.ZodString>, S> {
  return z.string().optional().pipe(schema);
}

/** A list, or the same written as comma- or space-separated text. */
function listOf(item: z.ZodType<string, string>): z.ZodType<string[], string | readonly string[]> {
  return z
    .union([z.string(), z.array(z.string()).readonly()], 'Write a list, or comma- or space-separated text.')
    .transform((list) => [...new Set(typeof list === 'string' ? list.match(/[^\s,]+/g) : list)])
    .pipe(z.array(item));
}

const secret = z.string(NO_SECRET).trim().min(1, { error: NO_SECRET, abort: true });

const apiKey = secret.regex(
  /^[\x20-\x7e]+$/,
  'An API key travels in an HTTP header, so use printable ASCII only, e.g. from `openssl rand -hex 32`.',
);

const signingSecret = secret.refine(
  (text) => Buffer.byteLength(text) >= 32,
  'The secret is under 32 bytes, so it could be guessed from one token. Make one with `openssl rand -hex 32`.',
);

// RFC 6749, section 3.3. Scopes are written into the WWW-Authenticate header.
const scopes = listOf(
  z
    .string()
    .regex(
      /^[\x21\x23-\x5b\x5d-\x7e]+$/,
      'A scope is printable ASCII without spaces, quotes or backslashes, e.g. "orders:write".',
    ),
);

// Not z.url(): an issuer is compared exactly, so nothing may normalise it.
const NO_URL = 'Give a full http(s) URL without a password or a fragment, e.g. "https://login.example.com".';
const url = z
  .string(NO_URL)
  .trim()
  .refine((text) => /^https?:\/\/[^\s/@#]+(\/[^\s#]*)?$/i.test(text) && URL.canParse(text), NO_URL);

const claimValue = z
  .string()
  .trim()
  .min(1, 'This is empty. If it comes from an environment variable, set that variable.');

// Text is one audience, never split: an audience may hold spaces and commas.
const audience = z.union(
  [claimValue, z.array(claimValue).min(1, 'List at least one audience.')],
  'Give the `aud` of the tokens that are meant for this host, usually its public URL, or a list of them.',
);

const impliedScopes = z
  .record(z.string(), scopes)
  .superRefine((implied, ctx) => {
    for (const broad of Object.keys(implied)) {
      if (!scopes.safeParse([broad]).success) {
        ctx.addIssue({ code: 'custom', path: [broad], message: 'Name one scope, e.g. "orders:write".' });
      }
    }
  })
  .optional();

const scopeRules = { requiredScopes: scopes.optional(), impliedScopes };

const namedKeys = z
  .array(
    z.strictObject({
      name: z.string().trim().min(1, 'Give the key a name: it identifies the caller in the audit log.'),
      secret: required(apiKey),
      scopes,
    }),
  )
  .min(1, 'List at least one key.')
  .superRefine((keys, ctx) => {
    for (const field of ['name', 'secret'] as const) {
      keys.forEach((key, index) => {
        const first = keys.findIndex((other) => other[field] === key[field]);
        if (first === index) return;
        const message = `keys[${first}] has the same ${field}, so their callers could not be told apart. Give each key its own.`;
        ctx.addIssue({ code: 'custom', path: [index, field], message });
      });
    }
  });

const apiKeyAuth = z
  .strictObject({
    type: z.literal('api-key'),
    secret: apiKey.optional(),
    keys: namedKeys.optional(),
    header: z
      .string()
      .regex(/^[\w!#$%&'*+.^`|~-]+$/, 'Give the name of an HTTP header, e.g. "X-API-Key".')
      .default('X-API-Key'),
    ...scopeRules,
  })
  .refine((auth) => auth.secret !== undefined || auth.keys !== undefined, {
    path: ['secret'],
    error: `${NO_SECRET} Or list named keys in \`keys\`.`,
  })
  .refine((auth) => auth.secret === undefined || auth.keys === undefined, {
    path: ['secret'],
    error: "Give `secret` or `keys`, not both. A named key with `scopes: ['*']` does what `secret` does.",
  });

const jwtAuth = z.strictObject({
  type: z.literal('jwt'),
  secret: required(signingSecret),
  issuer: claimValue.optional(),
  audience: audience.optional(),
  ...scopeRules,
});

const oauthAuth = z.strictObject({
  type: z.literal('oauth'),
  issuer: url,
  audience,
  jwksUrl: url.optional(),
  authorizationServers: listOf(url).optional(),
  resourceUrl: url.optional(),
  scopesSupported: scopes.optional(),
  ...scopeRules,
});

/** The config's `auth`. No message repeats a value, which may be a secret. */
export const authSchema = z.discriminatedUnion(
  'type',
  [z.strictObject({ type: z.literal('none'), impliedScopes }), apiKeyAuth, jwtAuth, oauthAuth],
  'Write an object whose `type` is "none", "api-key", "jwt" or "oauth".',
);

export type AuthConfig = z.output<typeof authSchema>;
export type AuthInput = z.input<typeof authSchema>;
/** The settings of one kind of authentication. */
export type AuthOf<Type extends AuthConfig['type']> = Extract<AuthConfig, { type: Type }>;

const SHORT_KEY_LENGTH = 16;

/** Only warnings, as a short key is handy in development. */
export function shortKeyWarnings(auth: AuthConfig | undefined): string[] {
  if (auth?.type !== 'api-key') return [];
  return (auth.keys ?? [{ name: 'default', secret: auth.secret ?? '' }])
    .filter(({ secret }) => secret.length < SHORT_KEY_LENGTH)
    .map(
      ({ name }) =>
        `auth: the API key "${name}" is short enough to guess, at under ${SHORT_KEY_LENGTH} characters. Make one with \`openssl rand -hex 32\`.`,
    );
}
