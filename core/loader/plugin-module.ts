// Imports a plugin's modules, and validates the `definePlugin` object that they give or imply.
import { readFileSync } from 'node:fs';
import { sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { z } from 'zod';
import { hookListeners, type Runnable } from '../authoring/decorators.js';
import { type Definition, isDefinition } from '../authoring/definitions.js';
import type { Class } from '../authoring/injection.js';
import { lineage, ownMetadata } from '../authoring/metadata.js';
import { isPlugin, type Plugin } from '../authoring/plugin.js';
import { middlewareSchema, providerSchema } from '../config/schema.js';
import { VERSION } from '../config/version.js';
import { explainIssues } from '../diagnostics/explain.js';
import { describeThrown, locate } from '../diagnostics/location.js';
import { isObject } from '../model/json.js';
import type { Candidate } from './find.js';
import { importFile, importModule } from './import.js';
import { notePackage } from './packages.js';

const LISTS = ['tools', 'prompts', 'resources', 'routes', 'commands'] as const;

/** By a plugin's module: the hooks that its own files declared. A reload does not run an unchanged module again. */
const declaredHooks = new WeakMap<object, Class[]>();

const isClass = (value: unknown) => typeof value === 'function';
const classes = z.array(z.custom(isClass, 'This is not a class; check its import')).optional();
const members = z
  .array(
    z.custom(
      (value) => isClass(value) || isDefinition(value),
      'This is not a class or a definition; check its import',
    ),
  )
  .optional();

const pluginSchema = z.strictObject({
  name: z.string().min(1),
  version: z.string().optional(),
  requires: z.string().optional(),
  description: z.string().optional(),
  instructions: z.string().optional(),
  options: z.unknown().optional(),
  personalOptions: z.array(z.string()).optional(),
  providers: z.array(providerSchema).optional(),
  tools: members,
  prompts: members,
  resources: members,
  hooks: classes,
  routes: classes,
  commands: classes,
  metaTools: members,
  guards: z.custom(isClass, 'This is not a function').optional(),
  unused: z.custom(isClass, 'This is not a function').optional(),
  sources: classes,
  foreign: z.boolean().optional(),
  readiness: z.boolean().optional(),
  exports: z.array(z.custom(Boolean, 'This is not a class or a token; check its import')).optional(),
  dependsOn: z.array(z.string()).optional(),
  optionalDependsOn: z.array(z.string()).optional(),
  middleware: z.array(middlewareSchema).optional(),
});

/** Imports a plugin: its `definePlugin` object, or else one made of the decorated classes that it exports. */
export async function importPlugin(
  { entry: { use }, name, files, path }: Candidate,
  timeoutMs: number,
  log: Logger,
): Promise<Plugin> {
  if (isPlugin(use)) return use;
  if (typeof use !== 'string') return fromExports(name, use);
  const modules: Record<string, unknown>[] = [];
  const declared: Class[] = [];
  const noteHook = (target: Class) => {
    const file = locate(ownMetadata(target)?.role?.trace ?? {})?.file ?? '';
    if (files?.includes(file) || (path && file.startsWith(path + sep))) declared.push(target);
  };
  hookListeners.add(noteHook);
  try {
    if (!files) modules.push(await importModule(use, timeoutMs));
    for (const file of files ?? []) {
      notePackage(file);
      modules.push(await importFile(file, timeoutMs));
    }
  } catch (error) {
    throw new Error(`It failed to load: ${describeThrown(error)}`);
  } finally {
    hookListeners.delete(noteHook);
  }
  const [first = {}] = modules;
  if (declared.length > 0) declaredHooks.set(first, declared);
  const defined = modules.map((module) => module.default).find(isPlugin);
  // CommonJS exports that Node cannot see by reading the file are only on its default export.
  const exported = modules.flatMap((module) =>
    Object.values({ ...module, ...(isObject(module.default) && module.default) }),
  );
  const plugin = defined ?? exported.find(isPlugin);
  const implied = fromExports(name, exported);
  checkHooksAreUsed(plugin ?? implied, declaredHooks.get(first) ?? [], log);
  if (plugin) warnOfUnlisted(plugin, implied, log);
  return plugin ?? implied;
}

/** For a plugin that could not be imported: whether its text declares a hook. */
export function mayHaveHooks({ entry, files = [] }: Candidate): boolean {
  try {
    return (
      entry.isFeature ||
      files.some((file) => /\bHook\)?\s*\(|\bhooks\s*[:,}]/.test(readFileSync(file, 'utf8')))
    );
  } catch {
    return true;
  }
}

/** Whether two entries of the config are instances of one plugin. Without `definePlugin`, compares their classes. */
export function isSamePlugin(
  { definition: one }: { readonly definition?: Plugin },
  { definition: other }: { readonly definition?: Plugin },
): boolean {
  if ([one, other].some(isPlugin)) return one === other;
  return isDeepStrictEqual({ ...one, name: '' }, { ...other, name: '' });
}

/** A guard that was written and then forgotten would let every call through. A list of `hooks` may leave one out on purpose. */
function checkHooksAreUsed(plugin: Plugin, declared: readonly Class[], log: Logger): void {
  const used = [plugin.hooks ?? []].flat().flatMap((target) => (isClass(target) ? lineage(target) : []));
  for (const { name } of declared.filter((target) => !used.includes(target))) {
    const message = `The hook ${name} would never run. List it in definePlugin's hooks, or without definePlugin, export it.`;
    if (!isPlugin(plugin) || !plugin.hooks) throw new Error(message);
    log.warn({ plugin: plugin.name }, message);
  }
}

/** Only a warning: a plugin may export a class for others to use. */
function warnOfUnlisted(plugin: Plugin, exported: Plugin, log: Logger): void {
  // The lists are not checked yet, so they may be anything.
  const listed = new Set([plugin.metaTools, ...LISTS.map((key) => plugin[key])].flat());
  for (const key of LISTS) {
    for (const member of exported[key]?.filter((target) => !listed.has(target)) ?? []) {
      const name = isDefinition(member) ? `definition of ${member.data.name}` : `class ${member.name}`;
      log.warn(
        { plugin: plugin.name },
        `the ${name} is exported but not served. Add it to \`${key}\` in definePlugin.`,
      );
    }
  }
}

export async function checkPlugin(plugin: Plugin): Promise<void> {
  const { error } = pluginSchema.safeParse(plugin);
  if (error) throw new Error(`In definePlugin: ${explainIssues(error, pluginSchema).join(' ')}`);
  const { tools, prompts, resources, metaTools, hooks, routes, sources, exports, middleware, requires } =
    plugin;
  const hasEntries = [tools, prompts, resources, metaTools, sources].some((list) => list?.length);
  if (!hasEntries && middleware?.length) {
    throw new Error(
      "Its middleware would never run: a plugin's middleware wraps only that plugin's tools, prompts and resources, and it has none. To wrap every call, put it in the config's `middleware`, or write a @Hook.",
    );
  }
  if (!hasEntries && ![exports, hooks, routes, plugin.commands].some((list) => list?.length)) {
    throw new Error(
      'It provides nothing. With definePlugin, list each class in its tools, prompts, resources, hooks, routes or commands. Without it, export a class with @Tool, @Prompt, @Resource, @Hook, @Route or @Command.',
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

function fromExports(name: string, exported: readonly unknown[]): Plugin {
  const kindOf = (value: unknown) => (isDefinition(value) ? value.kind : ownMetadata(value)?.role?.kind);
  const ofKind = <K>(kind: K) =>
    [...new Set(exported)].filter((value) => kindOf(value) === kind) as (
      | Class<Runnable>
      | Extract<Definition, { kind: K }>
    )[];
  return {
    name,
    tools: ofKind('tool' as const),
    prompts: ofKind('prompt' as const),
    resources: ofKind('resource' as const),
    hooks: ofKind('hook' as const),
    routes: ofKind('route' as const),
    commands: ofKind('command' as const),
    providers: ofKind('service' as const),
  };
}
