// The schema of the config's `http`.
import { z } from 'zod';
import { flag, texts, toggle, whole } from './fields.js';
import { scopesSchema } from './scopes.js';

const httpUrl = z.url({ protocol: /^https?$/, error: 'Write a whole URL, such as https://mcp.example.com' });

// One variable may hold several.
const addresses = z
  .string()
  .min(1)
  .transform((list) => list.split(',').map((address) => address.trim()));

export const httpSchema = z.strictObject({
  host: z.string().min(1).default('127.0.0.1'),
  port: whole(0, 65_535).default(8080),
  path: z
    .string()
    .regex(/^\/[\w\-./~]*$/, 'Write a path such as /mcp')
    .default('/mcp'),
  stateless: toggle,
  sse: toggle,
  publicUrl: httpUrl.optional(),
  endpointUrl: httpUrl.optional(),
  allowedHosts: texts.default([]),
  allowedOrigins: texts.default([]),
  trustProxy: z
    .union(
      [whole(0), flag, addresses, texts],
      'Write the addresses or ranges of the proxies, or how many there are',
    )
    .default(false),
  metrics: z
    .union([flag, z.strictObject({ scopes: scopesSchema })], 'Write true, false or { scopes }')
    .default(false),
  tls: z.strictObject({ cert: z.string().min(1), key: z.string().min(1) }).optional(),
});
