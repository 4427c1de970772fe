// Merges a config file with the files that it `$import`s.
import { dirname, resolve } from 'node:path';
import { shortPath } from '../diagnostics/location.js';
import { isObject, isPlainObject } from '../model/json.js';
import { flag } from './fields.js';
import { isCode, isFile, type Layer, readLayer } from './file.js';
import { isModuleList, markModules } from './modules.js';
import { configMistake } from './parse.js';
import { expandPlaceholders } from './placeholders.js';
import { OPERATOR_KEYS } from './plugin-entry.js';

type Expand = (value: unknown, path: readonly string[]) => unknown;

/**
 * Merges a config over its imports, and fills in placeholders. With `key`, it reads only that key and tolerates
 * mistakes: a placeholder that cannot be filled gives `null`, and a bad `$import` sets `isPartial`.
 */
export async function mergeLayers(
  top: Layer,
  key?: string,
): Promise<{ written: unknown; warnings: string[]; isPartial: boolean }> {
  const warnings: string[] = [];
  let isPartial = false;
  const onBadImport = (mistake: Error) => {
    if (!key) throw mistake;
    isPartial = true;
  };
  const layers = withoutDisabledPlaceholders(
    (await withImports(top, [], onBadImport)).map(({ file, content }) => ({
      file,
      content: key && isObject(content) ? { [key]: content[key] } : content,
    })),
  );
  const unusable = new Map<string, string>();
  const onMistake = (mistake: Error, [section, name = '', option = '']: readonly string[]) => {
    const isOption = section === 'mcpServers' && option && !Object.hasOwn(OPERATOR_KEYS, option);
    // With `required: false`, a missing value takes down only its own server.
    if (!isOption || serverFlag(name, 'required', layers) !== false) throw mistake;
    // The first line only names the file.
    unusable.set(name, mistake.message.replace(/^.*\n */, ''));
    return null;
  };
  const written = layers.reduceRight<unknown>((over, { file, content }) => {
    const expand: Expand = (value, path) => {
      if (isCode(file)) return markModules(value, file, path);
      const expanded = expandPlaceholders(value, { file, isLenient: key !== undefined, onMistake }, path);
      warnings.push(...expanded.warnings);
      return markModules(expanded.value, file, path);
    };
    return merge(content, over, expand, []);
  }, undefined);
  for (const [name, reason] of unusable) Object(written).mcpServers[name].unusable = reason;
  return { written, warnings, isPartial };
}

/** A file and all that it imports, with the lowest precedence first. */
export async function withImports(
  { file, content }: Layer,
  importers: readonly string[],
  onBadImport: (mistake: Error) => void,
): Promise<Layer[]> {
  if (!isObject(content) || !('$import' in content)) return [{ file, content }];
  const { $import, ...own } = content;
  const refuse = (problem: string): Layer[] => {
    onBadImport(configMistake({ file }, 'config-import-invalid', `$import ${problem}`));
    return [];
  };
  const chain = [...importers, file];
  const layersAt = async (path: unknown) => {
    if (typeof path !== 'string') return refuse('takes a path, or a list of paths.');
    const target = resolve(dirname(file), path);
    if (!isFile(target)) return refuse(`names ${target}, which is not a file. Correct the path.`);
    if (chain.includes(target)) {
      return refuse(`goes in a circle: ${[...chain, target].map(shortPath).join(' → ')}. Remove one.`);
    }
    const layer = await readLayer(target);
    if (!isObject(layer.content)) return refuse(`names ${target}, which holds no keys. Import a config.`);
    return withImports(layer, chain, onBadImport);
  };
  const layers: Layer[] = [];
  for (const path of [$import].flat()) layers.push(...(await layersAt(path)));
  return [...layers, { file, content: own }];
}

/** Drops each key of a disabled server that has a placeholder, so that its variables and files need not exist. */
function withoutDisabledPlaceholders(layers: readonly Layer[]): Layer[] {
  return layers.map(({ file, content }) => {
    if (isCode(file) || !isPlainObject(content) || !isPlainObject(content.mcpServers))
      return { file, content };
    const servers = Object.entries(content.mcpServers).map(([name, entry]) => {
      if (!isPlainObject(entry) || !serverFlag(name, 'disabled', layers)) return [name, entry];
      const kept = Object.entries(entry).filter(
        ([key, value]) => key === 'disabled' || !JSON.stringify(value).includes('${'),
      );
      return [name, Object.fromEntries(kept)];
    });
    return { file, content: { ...content, mcpServers: Object.fromEntries(servers) } };
  });
}

/** The layer with the highest precedence that sets this key of a server decides. It may use a placeholder. */
function serverFlag(name: string, key: string, layers: readonly Layer[]): boolean | undefined {
  const path = ['mcpServers', name, key];
  for (const { file, content } of layers.toReversed()) {
    const said = path.reduce((value, key) => (isPlainObject(value) ? value[key] : undefined), content);
    if (said === undefined) continue;
    return flag.safeParse(isCode(file) ? said : expandPlaceholders(said, { file }, path).value).data;
  }
  return undefined;
}

/** Objects merge and lists join. What `over` replaces is not expanded, so its variables need not be set. */
function merge(base: unknown, over: unknown, expand: Expand, path: readonly string[]): unknown {
  if (over === undefined) return expand(base, path);
  if ((Array.isArray(base) || isModuleList(base, path)) && Array.isArray(over))
    return [...(expand(base, path) as unknown[]), ...over];
  if (!isPlainObject(base) || !isPlainObject(over)) return over;
  const merged = Object.entries(base).map(([key, value]) => [
    key,
    merge(value, Object.hasOwn(over, key) ? over[key] : undefined, expand, [...path, key]),
  ]);
  return { ...base, ...over, ...Object.fromEntries(merged) };
}
