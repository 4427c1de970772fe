// The plugin's options. `oidc` is the entry of that type in the config's `auth`.
import { isLoopback, splitScopes, z } from 'flowforge-mcp';
import { serverOptions } from './server/options.js';

/** What the host sets itself in an authorization request, or must never send. */
const OWN_PARAMETERS = [
  'client_id',
  'client_secret',
  'code_challenge',
  'code_challenge_method',
  'nonce',
  'redirect_uri',
  'request',
  'request_uri',
  'response_mode',
  'response_type',
  'scope',
  'state',
];

/** Whether secrets may be sent there. */
export function isSecureUrl({ protocol, hostname }: URL): boolean {
  return protocol === 'https:' || (protocol === 'http:' && isLoopback(hostname));
}

/** Providers differ on whether their issuer ends in a slash, and operators should not have to know. */
export function withoutSlash(issuer: string): string {
  return issuer.replace(/\/$/, '');
}

const text = z
  .string()
  .trim()
  .min(1, 'This is empty. If it comes from an environment variable, set that variable.');

const issuer = text
  .refine((url) => URL.canParse(url) && isSecureUrl(new URL(url)), {
    error: 'Give an https URL. Plain http is allowed only on loopback.',
    abort: true,
  })
  .refine(
    (url) => !/[?#]|\/\.well-known\//.test(url),
    'Give the issuer itself, without a query or /.well-known/…, e.g. "https://login.example.com/realms/company".',
  )
  .transform(withoutSlash);

const scope = z
  .union([z.string(), z.array(z.string())], 'Write a list, or comma- or space-separated text.')
  .transform((list) => [...new Set(['openid', ...splitScopes(list)])]);

const scalar = z.union([z.string(), z.number(), z.boolean()], 'Write text, a number, true or false.');

const authorizationParams = z.record(z.string(), scalar.transform(String)).superRefine((params, ctx) => {
  for (const name of OWN_PARAMETERS.filter((one) => Object.hasOwn(params, one)))
    ctx.addIssue({
      code: 'custom',
      path: [name],
      message: name === 'scope' ? 'Write `scope` beside `issuer`.' : 'The host decides this one. Remove it.',
    });
});

const claimValues = z.preprocess(
  (values) => [values].flat(),
  z.array(scalar.transform(String).pipe(text)).min(1, 'List at least one value.'),
);

const oidc = z.strictObject({
  issuer,
  clientId: text,
  clientSecret: text.optional(),
  scope: scope.optional(),
  authorizationParams: authorizationParams.default({}),
  requiredClaims: z
    .record(text, claimValues, 'Give each claim with the values that it may have, e.g. { hd: example.com }.')
    .default({}),
  ...serverOptions,
});

export const optionsSchema = z.strictObject({
  oidc: oidc.optional(),
  /** Whether `auth` has a method besides `oidc`, whose keys or tokens people may paste. */
  hasOtherMethods: z.boolean().default(false),
});

export type Options = z.output<typeof optionsSchema>;
export type OidcOptions = z.output<typeof oidc>;
