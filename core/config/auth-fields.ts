// The schemas of single fields in the config's `auth`, such as secrets, scopes and URLs.
import { z } from 'zod';
import { isObject } from '../model/json.js';
import { type Scopes, splitScopes } from '../model/scopes.js';
import { NO_SCOPE, SCOPE, scopesSchema } from './scopes.js';

export const NO_SECRET =
  'The secret is missing or empty. If it comes from an environment variable, set that variable.';

/** Takes `undefined` as a type, so that `process.env.NAME` compiles; an unset variable is refused at startup. */
export function required<S extends z.ZodType<string, string>>(
  schema: S,
): z.ZodPipe<z.ZodOptional<z.ZodString>, S> {
  return z.string().optional().pipe(schema);
}

/** A list, or the same written as comma- or space-separated text. `explain` may know why a value is neither. */
export function listOf(
  item: z.ZodType<string, string>,
  explain?: (written: unknown) => string | undefined,
): z.ZodType<string[], string | readonly string[]> {
  return z
    .union([z.string(), z.array(z.string()).readonly()], {
      error: ({ input }) => explain?.(input) ?? 'Write a list, or comma- or space-separated text.',
    })
    .transform((list) => [...new Set(typeof list === 'string' ? splitScopes(list) : list)])
    .pipe(z.array(item));
}

export const secret = z.string(NO_SECRET).trim().min(1, { error: NO_SECRET, abort: true });

export const apiKey = secret.regex(
  /^[\x20-\x7e]+$/,
  'An API key travels in an HTTP header, so use printable ASCII only, e.g. from `openssl rand -hex 32`.',
);

export const signingSecret = secret.refine(
  (text) => Buffer.byteLength(text) >= 32,
  'The secret is under 32 bytes, so it could be guessed from one token. Make one with `openssl rand -hex 32`.',
);

/** Scopes that are granted or offered. */
export const scopes = listOf(z.string().regex(SCOPE, NO_SCOPE), (written) =>
  [written].flat().some((one) => isObject(one) && 'anyOf' in one)
    ? '`anyOf` is only for scopes that are needed. These are given out, so list each by its name.'
    : undefined,
);

/** Scopes that are needed. As the other lists of `auth`, they may be written as text. */
export const requiredScopes: z.ZodType<string[], string | Scopes> = z.preprocess(
  (written: string | Scopes) => (typeof written === 'string' ? splitScopes(written) : written),
  scopesSchema,
);

// Not z.url(): an issuer is compared exactly, so nothing may normalise it.
const NO_URL = 'Give a full http(s) URL without a password or a fragment, e.g. "https://login.example.com".';
export const url = z
  .string(NO_URL)
  .trim()
  .refine((text) => /^https?:\/\/[^\s/@#]+(\/[^\s#]*)?$/i.test(text) && URL.canParse(text), NO_URL);

export const claimValue = z
  .string()
  .trim()
  .min(1, 'This is empty. If it comes from an environment variable, set that variable.');

// Text is one audience, never split: an audience may hold spaces and commas.
export const audience = z.union(
  [claimValue, z.array(claimValue).min(1, 'List at least one audience.')],
  'Give the `aud` of the tokens that are meant for this host, usually its public URL, or a list of them.',
);
