import { dirname, resolve } from 'node:path';
import { shortPath } from '../diagnostics/location.js';
import { isObject } from '../model/json.js';
import { isCode, isFile, isPlainObject, type Layer, readLayer } from './file.js';
import { configMistake } from './parse.js';
import { expandPlaceholders } from './placeholders.js';

type Expand = (value: unknown, path: readonly string[]) => unknown;

/** A config over those that its `$import` names, with the placeholders of each filled in. */
export async function mergeLayers(top: Layer): Promise<{ written: unknown; warnings: string[] }> {
  const warnings: string[] = [];
  const written = (await withImports(top, [])).reduceRight<unknown>((over, { file, content }) => {
    const expand: Expand = (value, path) => {
      if (isCode(file)) return value;
      const expanded = expandPlaceholders(value, { file }, path);
      warnings.push(...expanded.warnings);
      return expanded.value;
    };
    return merge(content, over, expand, []);
  }, undefined);
  return { written, warnings };
}

/** The weakest layer first. */
async function withImports({ file, content }: Layer, importers: readonly string[]): Promise<Layer[]> {
  if (!isObject(content) || !('$import' in content)) return [{ file, content }];
  const { $import, ...own } = content;
  const refuse = (problem: string) => configMistake({ file }, 'config-import-invalid', `$import ${problem}`);
  const chain = [...importers, file];
  const layers: Layer[] = [];
  for (const path of [$import].flat()) {
    if (typeof path !== 'string') throw refuse('takes a path, or a list of paths.');
    const target = resolve(dirname(file), path);
    if (!isFile(target)) throw refuse(`names ${target}, which is not a file. Correct the path.`);
    if (chain.includes(target)) {
      throw refuse(`goes in a circle: ${[...chain, target].map(shortPath).join(' → ')}. Remove one.`);
    }
    const layer = await readLayer(target);
    if (!isObject(layer.content)) throw refuse(`names ${target}, which holds no keys. Import a config.`);
    layers.push(...(await withImports(layer, chain)));
  }
  return [...layers, { file, content: own }];
}

/** Objects merge and lists join. What `over` replaces is not expanded, so its variables need not be set. */
function merge(base: unknown, over: unknown, expand: Expand, path: readonly string[]): unknown {
  if (over === undefined) return expand(base, path);
  if (Array.isArray(base) && Array.isArray(over)) return [...(expand(base, path) as unknown[]), ...over];
  if (!isPlainObject(base) || !isPlainObject(over)) return over;
  const merged = Object.entries(base).map(([key, value]) => [
    key,
    merge(value, Object.hasOwn(over, key) ? over[key] : undefined, expand, [...path, key]),
  ]);
  return { ...base, ...over, ...Object.fromEntries(merged) };
}
