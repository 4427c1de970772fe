import { z } from 'zod';
import type { Class } from '../authoring/injection.js';
import { isPlugin, type Middleware, type Plugin, type Provider } from '../authoring/plugin.js';
import { isObject } from '../json.js';
import { RULE_IDS } from '../rules/index.js';
import { VERSION } from '../version.js';
import { authSchema } from './auth.js';

const MIB = 1024 * 1024;
const LONGEST_TIMER = 2 ** 31 - 1;

// Flags and `${NAME}` give text, so numbers and switches may be written as text.
const whole = (min: number, max = LONGEST_TIMER) =>
  z.preprocess<unknown, z.ZodNumber, number | string>(
    (value) => (typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value),
    z.number().int().min(min).max(max),
  );
const toggle = z.union([z.boolean(), z.stringbool()], 'Write true or false').default(false);
const texts = z.array(z.string().min(1));

const severity = z.enum(['error', 'warn', 'off']).optional();
const rules = z.strictObject(Object.fromEntries(RULE_IDS.map((id) => [id, severity]))).default({});

/** A path, a glob, a package name, a `definePlugin` object, or a list of decorated classes. */
export type PluginSource = string | Plugin | readonly Class[];

const isSource = (value: unknown) =>
  (typeof value === 'string' && value !== '') || isPlugin(value) || Array.isArray(value);
const entryObject = z.strictObject({
  use: z.custom<PluginSource>(isSource, 'Give a path, a package name or a definePlugin({ … }) object'),
  options: z.unknown().optional(),
  rules,
});
const pluginEntry = z.preprocess<unknown, typeof entryObject, PluginSource | z.input<typeof entryObject>>(
  (entry) => (isObject(entry) && !isPlugin(entry) ? entry : { use: entry }),
  entryObject,
);

export const providerSchema = z.custom<Provider | Class>(
  (value) =>
    typeof value === 'function' ||
    (isObject(value) &&
      Boolean(value.token) &&
      ('useValue' in value || typeof (value.useClass ?? value.useFactory) === 'function')),
  'A provider is { token, useValue }, { token, useClass } or { token, useFactory }',
);
export const middlewareSchema = z.custom<Middleware>(
  (value) => typeof value === 'function',
  'Middleware is a function: async (call, next) => result',
);

const httpUrl = z.url({ protocol: /^https?$/, error: 'Write a whole URL, such as https://mcp.example.com' });

const http = z.strictObject({
  host: z.string().min(1).default('127.0.0.1'),
  port: whole(0, 65_535).default(8080),
  path: z
    .string()
    .regex(/^\/[\w\-./~]*$/, 'Write a path such as /mcp')
    .default('/mcp'),
  stateless: toggle,
  sse: toggle,
  publicUrl: httpUrl.optional(),
  allowedHosts: texts.default([]),
  allowedOrigins: texts.default([]),
  metrics: toggle,
  tls: z.strictObject({ cert: z.string().min(1), key: z.string().min(1) }).optional(),
});

const limits = z.strictObject({
  messageBytes: whole(1).default(4 * MIB),
  resultBytes: whole(1).default(8 * MIB),
  bufferBytes: whole(1).default(8 * MIB),
  depth: whole(1, 1000).default(100),
  callMs: whole(1).default(60_000),
  sessions: whole(1).default(10_000),
  sessionIdleMs: whole(1).default(30 * 60_000),
  callsPerMinute: whole(1).optional(),
  headersMs: whole(1).default(10_000),
  requestMs: whole(1).default(30_000),
  loadMs: whole(1).default(10_000),
  shutdownMs: whole(1).default(10_000),
});

const cluster = z.strictObject({
  secret: z
    .string()
    .trim()
    .refine(
      (secret) => Buffer.byteLength(secret) >= 32,
      'Use at least 32 bytes, as from `openssl rand -hex 32`',
    )
    .optional(),
  redisUrl: z.url({ protocol: /^rediss?$/, error: 'Write a URL such as redis://127.0.0.1:6379' }).optional(),
});

export const configSchema = z.strictObject({
  name: z.string().min(1).default('flowforge'),
  version: z.string().min(1).default(VERSION),
  instructions: z.string().optional(),
  plugins: z.array(pluginEntry).prefault(['flowforge-mcp/flowforge', './plugins/*']),
  providers: z.array(providerSchema).default([]),
  middleware: z.array(middlewareSchema).default([]),
  onInvalidPlugin: z.enum(['fail', 'skip']).default('fail'),
  rules,
  siblings: z.array(z.tuple([z.string(), z.string()])).default([]),
  tools: z
    .strictObject({
      include: texts.default(['*']),
      exclude: texts.default([]),
      readOnly: toggle,
      confirmDestructive: toggle,
    })
    .prefault({}),
  transport: z.enum(['stdio', 'http']).default('stdio'),
  http: http.prefault({}),
  // No default: off loopback, `none` has to be written out.
  auth: authSchema.optional(),
  limits: limits.prefault({}),
  cluster: cluster.prefault({}),
  log: z
    .strictObject({
      level: z.enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent']).default('info'),
    })
    .prefault({}),
});

/** A config as it is written. */
export type ConfigInput = z.input<typeof configSchema>;

/** A checked config, with its defaults. */
export type Config = z.output<typeof configSchema> & {
  /** Where paths and packages resolve from. */
  readonly folder: string;
  readonly file?: string;
};

export type PluginEntry = Config['plugins'][number];

/** Gives a config file its types. The host checks it at startup. */
export function defineConfig(config: ConfigInput): ConfigInput {
  return config;
}
