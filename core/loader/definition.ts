import type { Logger } from 'pino';
import { z } from 'zod';
import type { Runnable } from '../authoring/decorators.js';
import type { Class } from '../authoring/injection.js';
import { ownMetadata } from '../authoring/metadata.js';
import { isPlugin, type Plugin } from '../authoring/plugin.js';
import { configMistake } from '../config/parse.js';
import { type Config, middlewareSchema, providerSchema } from '../config/schema.js';
import { VERSION } from '../config/version.js';
import { explainIssues } from '../diagnostics/explain.js';
import { describeThrown } from '../diagnostics/location.js';
import { isObject } from '../model/json.js';
import { toZod } from '../schema/checker.js';
import { assertSchema } from '../schema/to-json-schema.js';
import type { Candidate } from './find.js';
import { importFile, importModule } from './import.js';

const classes = z
  .array(z.custom((value) => typeof value === 'function', 'This is not a class; check its import'))
  .optional();

const pluginSchema = z.strictObject({
  name: z.string().min(1),
  version: z.string().optional(),
  requires: z.string().optional(),
  instructions: z.string().optional(),
  options: z.unknown().optional(),
  providers: z.array(providerSchema).optional(),
  tools: classes,
  prompts: classes,
  resources: classes,
  middleware: z.array(middlewareSchema).optional(),
});

/** Imports a plugin: its `definePlugin` object, or else one made of the decorated classes that it exports. */
export async function importPlugin(
  { entry: { use }, name, files }: Candidate,
  timeoutMs: number,
  log: Logger,
): Promise<Plugin> {
  if (isPlugin(use)) return use;
  if (typeof use !== 'string') return fromExports(name, use);
  const modules = [];
  try {
    if (!files) modules.push(await importModule(use, timeoutMs));
    for (const file of files ?? []) modules.push(await importFile(file, timeoutMs));
  } catch (error) {
    throw new Error(`It failed to load: ${describeThrown(error)}`);
  }
  const defined = modules.map((module) => module.default).find(isPlugin);
  // CommonJS exports that Node cannot see by reading the file are only on its default export.
  const exported = modules.flatMap((module) =>
    Object.values({ ...module, ...(isObject(module.default) && module.default) }),
  );
  const plugin = defined ?? exported.find(isPlugin);
  const implied = fromExports(name, exported);
  if (plugin) warnOfUnlisted(plugin, implied, log);
  return plugin ?? implied;
}

/** Only a warning: a plugin may export a class for others to use. */
function warnOfUnlisted(plugin: Plugin, exported: Plugin, log: Logger): void {
  // The lists are not checked yet, so they may be anything.
  const listed = new Set([plugin.tools, plugin.prompts, plugin.resources].flat());
  for (const key of ['tools', 'prompts', 'resources'] as const) {
    for (const { name } of exported[key]?.filter((target) => !listed.has(target)) ?? []) {
      log.warn(
        { plugin: plugin.name },
        `the class ${name} is exported but not served. Add it to \`${key}\` in definePlugin.`,
      );
    }
  }
}

export async function checkPlugin(plugin: Plugin): Promise<void> {
  const { error } = pluginSchema.safeParse(plugin);
  if (error) throw new Error(`In definePlugin: ${explainIssues(error, pluginSchema).join(' ')}`);
  const { tools, prompts, resources, middleware, requires } = plugin;
  if (![tools, prompts, resources, middleware].some((list) => list?.length)) {
    throw new Error(
      'It provides nothing. With definePlugin, list each class in its tools, prompts or resources. Without it, export a class with @Tool, @Prompt or @Resource.',
    );
  }
  if (requires === undefined) return;
  const { default: satisfies } = await import('semver/functions/satisfies.js');
  if (!satisfies(VERSION, requires, { includePrerelease: true })) {
    throw new Error(
      `It requires flowforge-mcp ${requires}, but this is ${VERSION}. Install versions that match.`,
    );
  }
}

/** What `@inject(OPTIONS)` gives. Wrong options are a mistake in the config, not in the plugin. */
export async function checkOptions(
  { name, options: schema }: Plugin,
  written: unknown,
  config: Config,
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
  const { data, error } = await zod.safeParseAsync(written ?? {});
  if (!error) return data;
  const problems = explainIssues(error, zod).join(' ');
  throw configMistake(
    config,
    'options-invalid',
    `Wrong options for the plugin "${name}". ${problems} Set them in { use, options: { … } }.`,
  );
}

function fromExports(name: string, exported: readonly unknown[]): Plugin {
  const ofKind = (kind: string) =>
    [...new Set(exported)].filter((value) => ownMetadata(value)?.role?.kind === kind) as Class<Runnable>[];
  return {
    name,
    tools: ofKind('tool'),
    prompts: ofKind('prompt'),
    resources: ofKind('resource'),
    providers: ofKind('service'),
  };
}
