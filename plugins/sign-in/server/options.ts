// The options of `auth.type: oidc` that concern the authorization server.
import { z } from 'flowforge-mcp';

const DAY_MS = 86_400_000;

export interface ServerOptions {
  readonly accessTokenMs: number;
  readonly refreshTokenMs: number;
  readonly privateClientHosts: readonly string[];
}

const lifetime = (most: number) => z.coerce.number().int().min(1000).max(most);

const hostName = z
  .string()
  .toLowerCase()
  .refine(
    (name) => URL.parse(`https://${name}`)?.hostname === name && !name.includes('*'),
    'Give one host\'s name, without a scheme or a port, e.g. "apps.example.com".',
  );

export const serverOptions: { [Key in keyof ServerOptions]: z.ZodType<ServerOptions[Key]> } = {
  accessTokenMs: lifetime(DAY_MS).default(600_000),
  refreshTokenMs: lifetime(30 * DAY_MS).default(30 * DAY_MS),
  privateClientHosts: z.array(hostName).default([]),
};
