import { z } from 'zod';
import { texts, toggle, whole } from './fields.js';

const httpUrl = z.url({ protocol: /^https?$/, error: 'Write a whole URL, such as https://mcp.example.com' });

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
  metrics: toggle,
  tls: z.strictObject({ cert: z.string().min(1), key: z.string().min(1) }).optional(),
});
