// What the commands that change a config's servers share: where an entry is written, and which plugins stay served.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type EditableConfig, type Inventory, usageError } from 'flowforge-mcp';
import { readClientFile } from '../client-files/read.js';
import { fieldsOf, isJson } from '../json.js';
import type { Edit } from './edit/values.js';

export type Section = 'mcpServers' | 'apis';

export const SECTIONS: readonly Section[] = ['mcpServers', 'apis'];

/** One place that has an entry of some name. */
export interface Place {
  readonly kind: 'own' | 'imported' | 'mounted';
  readonly file: string;
  readonly section: Section;
  readonly entry: unknown;
}

/** Every entry with its name, the config's own last. It throws if the servers of a mounted file cannot be known. */
export async function entriesOf({
  file,
  layers,
  mounted,
  mistake,
}: EditableConfig): Promise<[string, Place][]> {
  if (mounted.length === 0 && layers.flatMap(({ content }) => fieldsOf(content).mount ?? []).length > 0)
    throw usageError(String(await mistake()));
  const clients = await Promise.all(mounted.map((path) => readClientFile(path, dirname(file))));
  const placed = (entries: unknown, place: Omit<Place, 'entry'>) =>
    Object.entries(fieldsOf(entries)).map(([name, entry]): [string, Place] => [name, { ...place, entry }]);
  return [
    ...clients.flatMap(({ path, servers }) =>
      placed(servers, { kind: 'mounted', file: path, section: 'mcpServers' }),
    ),
    ...layers.flatMap((layer) =>
      SECTIONS.flatMap((section) =>
        placed(fieldsOf(layer.content)[section], {
          kind: layer.file === file ? 'own' : 'imported',
          file: layer.file,
          section,
        }),
      ),
    ),
  ];
}

/**
 * A config's first server or API changes which plugins it serves by default. These edits go with that entry, and keep
 * what the user has chosen. `note` tells the user, unless it is of default tools that they never had.
 */
export function keepingPlugins(
  { file, layers, defaultPlugins }: Pick<EditableConfig, 'file' | 'layers' | 'defaultPlugins'>,
  mayMissDefaults = true,
): { edits: Edit[]; note?: string } {
  const keys = layers.flatMap(({ content }) =>
    Object.entries(fieldsOf(content)).flatMap(([key, value]) => (value === undefined ? [] : key)),
  );
  if (keys.some((key) => ['plugins', 'mount', ...SECTIONS].includes(key))) return { edits: [] };
  if (keys.length > 0)
    return {
      edits: [{ path: ['plugins'], value: defaultPlugins }],
      note: `The config served ${defaultPlugins.join(' and ')} by default. "plugins" now names them, so that they stay.`,
    };
  // Without a config, nothing in ./plugins was run, and it may be some other program's.
  const hasOthers = layers.length === 0 && existsSync(join(dirname(file), 'plugins'));
  const edits = hasOthers ? [{ path: ['plugins'], value: [] }] : [];
  if (!mayMissDefaults) return { edits };
  return {
    edits,
    note: `FlowForge's own tools are not served with this config. If you use that workflow engine, put ${defaultPlugins[0]} in "plugins".`,
  };
}

/** The names of the config's plugins, servers and APIs. One that cannot be loaded here must not stop the command. */
export async function pluginNames(inventory: Inventory): Promise<Set<string>> {
  const { tools = [], unknown = [] } = (await inventory.tools().catch(() => undefined)) ?? {};
  return new Set([...unknown, ...tools.flatMap(({ plugin, isMeta }) => (isMeta ? [] : plugin))]);
}

export const isDisabled = (entry: unknown): boolean => isJson(entry) && entry.disabled === true;
