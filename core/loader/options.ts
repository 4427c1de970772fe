// Validates the `options` that the config gives a plugin against that plugin's schema.
import { z } from 'zod';
import type { Plugin } from '../authoring/plugin.js';
import { SIGN_IN } from '../config/auth.js';
import { configMistake } from '../config/parse.js';
import { OPERATOR_KEYS } from '../config/plugin-entry.js';
import type { Config } from '../config/schema.js';
import { explainIssues } from '../diagnostics/explain.js';
import { hasSameDigits } from '../model/exact-json.js';
import { isObject, type JsonObject } from '../model/json.js';
import { isJsonSchema, type Schema } from '../model/schema.js';
import { toZod } from '../schema/fields.js';
import { assertSchema } from '../schema/to-json-schema.js';

const DATE = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);

type Path = readonly PropertyKey[];

/** What `@inject(OPTIONS)` gives. Wrong options are a mistake in the config, not in the plugin. */
export async function checkOptions(
  { name, options: schema }: Pick<Plugin, 'name' | 'options'>,
  written: unknown,
  config: Pick<Config, 'file'> & Partial<Pick<Config, 'plugins'>>,
): Promise<unknown> {
  if (!schema) {
    if (!written || Object.keys(written).length === 0) return {};
    throw configMistake(
      config,
      'options-invalid',
      `The plugin "${name}" takes no options. Remove them, or give its definePlugin an options schema.`,
    );
  }
  assertSchema(schema, 'options');
  const declared = toZod(schema);
  // An option that is silently dropped looks as if it had been set.
  const zod = declared instanceof z.ZodObject && !declared.def.catchall ? declared.strict() : declared;
  let options = written ?? {};
  for (;;) {
    const { data, error } = await zod.safeParseAsync(options);
    if (!error) return data;
    const read = readTexts(options, issuesByPlace(schema, options, error));
    if (read === options) {
      if (name === SIGN_IN) throw configMistake(config, 'config-invalid', explainOidc(error, zod, options));
      // In `apis`, in `mcpServers` and in flags, options are written without that key.
      const isInPlugins = config.plugins?.some((entry) => entry.options === written);
      const problems = explainIssues(error, zod, options, isInPlugins ? [] : Object.keys(OPERATOR_KEYS)).join(
        ' ',
      );
      // The operator did not list this plugin, whose options are the config's own keys.
      if (name.startsWith('flowforge-mcp/')) throw configMistake(config, 'config-invalid', problems);
      const where = isInPlugins ? ' Set them in { use, options: { … } }.' : '';
      throw configMistake(
        config,
        'options-invalid',
        `Wrong options for the plugin "${name}". ${problems}${where}`,
      );
    }
    options = read as JsonObject;
  }
}

/** The operator wrote the sign-in plugin's `oidc` as an entry of `auth`. */
function explainOidc({ issues }: z.ZodError, schema: z.ZodType, options: unknown): string {
  const inner = new z.ZodError(issues.map((issue) => ({ ...issue, path: issue.path.slice(1) })));
  const beside = ['scopeClaims', 'requiredScopes', 'impliedScopes'];
  const problems = explainIssues(inner, Object(schema).shape.oidc, Object(options).oidc, beside);
  return `In the "oidc" entry of auth: ${problems.join(' ')}`;
}

/** A JSON Schema's error has no paths or expected types, so this converts the schema to zod to get them. */
function issuesByPlace(schema: Schema, options: unknown, error: z.ZodError): readonly z.core.$ZodIssue[] {
  if (!isJsonSchema(schema)) return error.issues;
  try {
    return z.fromJSONSchema(schema.json).safeParse(options).error?.issues ?? [];
  } catch {
    return [];
  }
}

/** An environment variable is always text. Converts it where the schema wanted a number, a boolean or a date. */
function readTexts(options: unknown, issues: readonly z.core.$ZodIssue[], above: Path = []): unknown {
  return issues.reduce((value, issue) => {
    const path = [...above, ...issue.path];
    if (issue.code === 'invalid_union') return readTexts(value, issue.errors.flat(), path);
    if (issue.code === 'invalid_type')
      return replaceText(value, path, (text) => readAs(issue.expected, text));
    if (issue.code !== 'invalid_value') return value;
    return replaceText(value, path, (text) => issue.values.find((allowed) => String(allowed) === text));
  }, options);
}

function readAs(type: string, text: string): unknown {
  if (type === 'boolean') return z.stringbool().safeParse(text).data;
  if (type === 'bigint' && /^-?\d+$/.test(text)) return BigInt(text);
  if (type === 'date') return DATE.safeParse(text).success ? new Date(text) : undefined;
  const isNumber = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text) && Math.abs(+text) <= Number.MAX_SAFE_INTEGER;
  return type === 'number' && isNumber && hasSameDigits(text, +text) ? +text : undefined;
}

/** A copy with the text at `path` replaced, or `value` itself if there is nothing to replace. */
function replaceText(value: unknown, [step, ...rest]: Path, read: (text: string) => unknown): unknown {
  if (step === undefined) return typeof value === 'string' ? (read(value) ?? value) : value;
  if (!isObject(value) && !Array.isArray(value)) return value;
  const before = Reflect.get(value, step);
  const after = replaceText(before, rest, read);
  if (Object.is(after, before)) return value;
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [step]: after });
}
