// The `cluster` key of the config.
import { z } from 'zod';

export const clusterSchema = z.strictObject({
  secret: z
    .string()
    .trim()
    .refine(
      (secret) => Buffer.byteLength(secret) >= 32,
      'Use at least 32 bytes, as from `openssl rand -hex 32`',
    )
    .optional(),
  redisUrl: z
    .url({ protocol: /^rediss?$/, error: 'Write a URL such as redis://127.0.0.1:6379' })
    // Redis's client knows the scheme in lower case only, and would otherwise connect without TLS.
    .overwrite((url) => url.replace(/^\w+/, (scheme) => scheme.toLowerCase()))
    .optional(),
});
