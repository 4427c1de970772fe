// The schemas of single fields in the config's `auth`, such as secrets, scopes and URLs.
import { z } from 'zod';

export const NO_SECRET =
  'The secret is missing or empty. If it comes from an environment variable, set that variable.';

/** Takes `undefined` as a type, so that `process.env.NAME` compiles; an unset variable is refused at startup. */
export function required<S extends z.ZodType<string, string>>(
  schema: S,
): z.ZodPipe<z.ZodOptional<z.ZodString>, S> {
  return z.string().optional().pipe(schema);
}

/** A list, or the same written as comma- or space-separated text. */
export function listOf(item: z.ZodType<string, string>): z.ZodType<string[], string | readonly string[]> {
  return z
    .union([z.string(), z.array(z.string()).readonly()], 'Write a list, or comma- or space-separated text.')
    .transform((list) => [...new Set(typeof list === 'string' ? list.match(/[^\s,]+/g) : list)])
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

// RFC 6749, section 3.3. Scopes are written into the WWW-Authenticate header.
export const scopes = listOf(
  z
    .string()
    .regex(
      /^[\x21\x23-\x5b\x5d-\x7e]+$/,
      'A scope is printable ASCII without spaces, quotes or backslashes, e.g. "orders:write".',
    ),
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
