// The schema of the config's `auth`.
import { z } from 'zod';
import {
  apiKey,
  audience,
  claimValue,
  listOf,
  NO_SECRET,
  required,
  requiredScopes,
  scopes,
  secret,
  signingSecret,
  url,
} from './auth-fields.js';
import { flag, whole } from './fields.js';

const impliedScopes = z.record(z.string(), scopes).optional();
const scopeRules = { requiredScopes: requiredScopes.optional(), impliedScopes };

const claimRules = {
  scopeClaims: listOf(claimValue).optional(),
  audienceClaim: claimValue.optional(),
};

const namedKey = z.strictObject({
  name: z.string().trim().min(1, 'Give the key a name: it identifies the caller in the audit log.'),
  secret: required(apiKey),
  owner: z.string().trim().min(1, "Give a key's name, or a person's sub, email or ISSUER#SUB.").optional(),
  scopes,
});

const headerName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]+$/, 'Give the name of an HTTP header, e.g. "X-API-Key".');

const apiKeyAuth = z
  .strictObject({
    type: z.literal('api-key'),
    secret: apiKey.optional(),
    keys: z.array(namedKey).min(1, 'List at least one key.').optional(),
    managed: flag.optional(),
    header: headerName.default('X-API-Key'),
    ...scopeRules,
  })
  .refine((auth) => auth.managed || auth.secret !== undefined || auth.keys !== undefined, {
    path: ['secret'],
    error: `${NO_SECRET} Or list named keys in \`keys\`, or set \`managed: true\`.`,
  })
  .refine((auth) => auth.secret === undefined || auth.keys === undefined, {
    path: ['secret'],
    error: "Give `secret` or `keys`, not both. A named key with `scopes: ['*']` does what `secret` does.",
  });

const jwtAuth = z
  .strictObject({
    type: z.literal('jwt'),
    secret: required(signingSecret),
    issuer: claimValue.optional(),
    audience: audience.optional(),
    ...claimRules,
    ...scopeRules,
  })
  .refine((auth) => auth.audienceClaim === undefined || auth.audience !== undefined, {
    path: ['audience'],
    error: 'Give the value that `audienceClaim` must have.',
  });

const introspection = z.strictObject({
  clientId: required(claimValue),
  clientSecret: required(secret),
  url: url.optional(),
  cacheMs: whole(0, 300_000).default(15_000),
});

const oauthAuth = z.strictObject({
  type: z.literal('oauth'),
  issuer: url,
  audience,
  jwksUrl: url.optional(),
  introspection: introspection.optional(),
  authorizationServers: listOf(url).optional(),
  resourceUrl: url.optional(),
  scopesSupported: scopes.optional(),
  ...claimRules,
  ...scopeRules,
});

const pluginAuth = z.strictObject({
  type: z.literal('plugin'),
  name: z.string().min(1),
  header: headerName.default('Authorization'),
  issuesTokens: flag.optional(),
  scopeClaims: claimRules.scopeClaims,
  ...scopeRules,
});

// Any other key is an option of the sign-in plugin, which checks it.
const oidcAuth = z.looseObject({
  type: z.literal('oidc'),
  issuer: url,
  clientId: required(claimValue),
  scopeClaims: claimRules.scopeClaims,
  ...scopeRules,
});

const one = z.discriminatedUnion(
  'type',
  [
    z.strictObject({ type: z.literal('none'), impliedScopes }),
    apiKeyAuth,
    jwtAuth,
    oauthAuth,
    oidcAuth,
    pluginAuth,
  ],
  'Write an object whose `type` is "none", "api-key", "jwt", "oauth", "oidc" or "plugin", or a list of them.',
);
const several = z
  .array(
    z.discriminatedUnion(
      'type',
      [apiKeyAuth, jwtAuth, oauthAuth, oidcAuth, pluginAuth],
      'In a list, write objects whose `type` is "api-key", "jwt", "oauth", "oidc" or "plugin".',
    ),
  )
  .min(1, "List at least one way to authenticate, or write { type: 'none' }.");

export type AuthConfig = z.output<typeof one | typeof several>;
export type AuthInput = z.input<typeof one | typeof several>;
/** The settings of one kind of authentication. */
export type AuthOf<Type extends z.output<typeof one>['type']> = Extract<AuthConfig, { type: Type }>;
/** One way for a caller to prove who it is. */
export type AuthMethod = AuthOf<'api-key' | 'jwt' | 'oauth' | 'plugin'>;

/** The config's `auth`. No message repeats a value, which may be a secret. */
export const authSchema: z.ZodType<AuthConfig, AuthInput> = z
  .union([one, several])
  .superRefine(
    (_, ctx) => {
      // zod reports only that no member of the union fits. Report the errors of the form that was written instead.
      const [issue] = ctx.issues;
      if (issue?.code !== 'invalid_union' || issue.errors.length !== 2 || issue.path?.length) return;
      const inner = issue.errors[Array.isArray(issue.input) ? 1 : 0] ?? [];
      ctx.issues.splice(0, 1, ...(inner as typeof ctx.issues));
    },
    { when: () => true },
  )
  .superRefine((auth, ctx) => {
    for (const { path, message } of [...sharedKeys(auth), ...badScopeNames(auth), ...repeatedPlugins(auth)]) {
      ctx.addIssue({ code: 'custom', path: Array.isArray(auth) ? path : path.slice(1), message });
    }
  });

/** A lone `secret` is a key with every scope. */
export function keysOf({ keys, secret }: AuthOf<'api-key'>): z.output<typeof namedKey>[] {
  return keys ?? (secret ? [{ name: 'default', secret, scopes: ['*'] }] : []);
}

type Problem = { path: (string | number)[]; message: string };

function* sharedKeys(auth: AuthConfig): Generator<Problem> {
  for (const field of ['name', 'secret'] as const) {
    const places = new Map<string, string>();
    for (const [index, method] of [auth].flat().entries()) {
      if (method.type !== 'api-key') continue;
      for (const [position, key] of keysOf(method).entries()) {
        const first = places.get(key[field]);
        const steps = [Array.isArray(auth) && `auth[${index}]`, method.keys && `keys[${position}]`];
        places.set(key[field], first ?? steps.filter(Boolean).join('.'));
        if (first === undefined) continue;
        yield {
          path: method.keys ? [index, 'keys', position, field] : [index, 'secret'],
          message: `${first} has the same ${field}, so their callers could not be told apart. Give each key its own.`,
        };
      }
    }
  }
}

function* repeatedPlugins(auth: AuthConfig): Generator<Problem> {
  const names = [auth].flat().map((entry) => {
    if (entry.type === 'plugin') return `plugin ${entry.name}`;
    return entry.type === 'oidc' || (entry.type === 'api-key' && entry.managed) ? entry.type : undefined;
  });
  for (const [index, name] of names.entries()) {
    if (!name || names.indexOf(name) === index) continue;
    yield {
      path: [index],
      message: 'An earlier entry has the same method, which may be listed only once. Join the two.',
    };
  }
}

function* badScopeNames(auth: AuthConfig): Generator<Problem> {
  for (const [index, method] of [auth].flat().entries()) {
    // The name of a group or a role may be any text.
    if ('scopeClaims' in method) continue;
    for (const broad of Object.keys(method.impliedScopes ?? {})) {
      if (scopes.safeParse([broad]).success) continue;
      yield { path: [index, 'impliedScopes', broad], message: 'Name one scope, e.g. "orders:write".' };
    }
  }
}
