// The schema of one entry of the config's `plugins`.
import { z } from 'zod';
import type { Definition } from '../authoring/definitions.js';
import type { Class } from '../authoring/injection.js';
import { isPlugin, type Plugin } from '../authoring/plugin.js';
import { isObject } from '../model/json.js';
import { RULE_IDS } from '../rules/index.js';
import { flag, texts } from './fields.js';
import { scopesSchema } from './scopes.js';
import { withoutNegations } from './tool-filter.js';

const severity = z.enum(['error', 'warn', 'off']).optional();
export const rulesSchema = z
  .strictObject(Object.fromEntries(RULE_IDS.map((id) => [id, severity])))
  .default({});
export const presetSchema = z.enum(['standard', 'essential']).optional();
export const lockSchema = z.enum(['enforce', 'warn', 'off']).optional();

/** The plugin that redacts checks each rule. */
export const redactSchema = z.array(
  z.union([z.string(), z.looseObject({})]),
  'Give a list, such as [secrets]',
);

const override = z.strictObject({
  name: z.string().min(1).optional(),
  title: z.string().optional(),
  description: z.string().optional(),
  params: z.record(z.string(), z.string()).optional(),
  annotations: z
    .strictObject({
      title: z.string().optional(),
      readOnlyHint: flag.optional(),
      destructiveHint: flag.optional(),
      idempotentHint: flag.optional(),
      openWorldHint: flag.optional(),
    })
    .optional(),
  scopes: scopesSchema.optional(),
  rules: rulesSchema,
  fixed: z.record(z.string(), z.unknown()).optional(),
  task: z.enum(['optional', 'required']).optional(),
});

const overrides = z.record(z.string().min(1), override).superRefine((written, ctx) => {
  for (const [key, { name }] of Object.entries(written)) {
    // A resource's URI template only looks like a glob.
    if (name && /[*?]|\{.*,.*\}/.test(key) && !key.includes(':'))
      ctx.addIssue({ code: 'custom', path: [key, 'name'], message: 'A glob cannot rename. Name one tool' });
  }
});

/** What an operator may say of any plugin: beside `use`, and in each entry of `mcpServers` and `apis`. */
export const OPERATOR_KEYS = {
  name: z.string().min(1).optional(),
  prefix: z.string().optional(),
  tools: z
    .strictObject({ include: texts.default(['*']), exclude: texts.default([]) })
    .transform(withoutNegations)
    .prefault({}),
  scopes: scopesSchema.default([]),
  overrides: overrides.default({}),
  preset: presetSchema,
  rules: rulesSchema,
  required: flag.optional(),
  lock: lockSchema,
  redact: z.union([redactSchema, flag.pipe(z.literal(false))], 'Give a list of rules, or false').optional(),
};

/** A path, a glob, a package name, a `definePlugin` object, or a list of decorated classes and definitions. */
export type PluginSource = string | Plugin | readonly (Class | Definition)[];

const isSource = (value: unknown) =>
  (typeof value === 'string' && value !== '') || isPlugin(value) || Array.isArray(value);
const entryObject = z.strictObject({
  use: z.custom<PluginSource>(isSource, 'Give a path, a package name or a definePlugin({ … }) object'),
  options: z.unknown().optional(),
  ...OPERATOR_KEYS,
});

export const pluginEntrySchema = z.preprocess<
  unknown,
  typeof entryObject,
  PluginSource | z.input<typeof entryObject>
>((entry) => (isObject(entry) && !isPlugin(entry) ? entry : { use: entry }), entryObject);

/** One entry of the config's `plugins`, with its defaults. */
export type PluginEntry = z.output<typeof entryObject> & {
  /** It is down on purpose, so a reload that takes it down has lost nothing. */
  readonly isKeptDown?: boolean;
  /** A config key such as `search` has added it. It gives up its name to any plugin or server that has the same. */
  readonly isFeature?: boolean;
  /** The host has added it unasked, so it is not named in logs, lists or health checks. */
  readonly isHidden?: boolean;
};
/** A feature's `options` may be this, where they depend on names that are known only once the plugins are imported. */
export type OptionsFrom = (
  plugins: readonly { readonly name: string; readonly settings: PluginEntry }[],
) => object;
export type PluginEntryInput = z.input<typeof entryObject>;
export type Override = z.output<typeof override>;

/** `tools.readOnly` and `tools.confirmDestructive` go by the annotations, so stricter ones are a guard too. */
export function isGuard({ scopes, fixed, annotations }: Override): boolean {
  return Boolean(scopes || fixed || annotations?.readOnlyHint === false || annotations?.destructiveHint);
}

export function hasGuards({ scopes, tools, overrides }: PluginEntry): boolean {
  return scopes.length > 0 || tools.exclude.length > 0 || Object.values(overrides).some(isGuard);
}
