// What the commands that change a config's servers share: where an entry is written, and which plugins stay served.
import { existsSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { type EditableConfig, type Inventory, usageError } from 'flowforge-mcp';
import { readClientFile } from '../client-files/read.js';
import { fieldsOf, isJson } from '../json.js';
import type { Edit } from './edit/text.js';
import { type SecretPlace, secretPlace } from './save-secrets.js';

export type Section = 'mcpServers' | 'apis';

export const SECTIONS: readonly Section[] = ['mcpServers', 'apis'];

export const HOSTS_FOLLOW = 'A running host follows at its next start or reload, or at once under --watch.';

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
 * what the user has chosen. `note` tells the user.
 */
export function keepingPlugins({
  file,
  layers,
  defaultPlugins,
}: Pick<EditableConfig, 'file' | 'layers' | 'defaultPlugins'>): { edits: Edit[]; note?: string } {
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
  return {
    edits: hasOthers ? [{ path: ['plugins'], value: [] }] : [],
    note: `FlowForge's own tools are not served with this config. To have them too, put ${defaultPlugins[0]} in "plugins".`,
  };
}

/** The names of the config's plugins, servers and APIs. One that cannot be loaded here must not stop the command. */
export async function pluginNames(inventory: Inventory): Promise<Set<string>> {
  const { tools = [], unknown = [] } = (await inventory.tools().catch(() => undefined)) ?? {};
  return new Set([...unknown, ...tools.flatMap(({ plugin, isMeta }) => (isMeta ? [] : plugin))]);
}

export const isDisabled = (entry: unknown): boolean => isJson(entry) && entry.disabled === true;

/** A path as the user would type it. */
export function shownPath(path: string): string {
  const short = relative(process.cwd(), path);
  return short.split(sep)[0] === '..' ? path : short;
}

/** A command to type next. It names the config if that is not the working folder's usual one. */
export function nextCommand({ file }: Pick<EditableConfig, 'file'>, ...words: string[]): string {
  const isFound = /^(?:flowforge\.config\.\w+|\.flowforgerc(?:\.\w+)?|package\.json)$/.test(shownPath(file));
  const all = [...words, ...(isFound ? [] : ['--config', shownPath(file)])];
  const quoted = (word: string) =>
    /^[\w./:@,+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
  return `flowforge-mcp ${all.map(quoted).join(' ')}`;
}

/** Where the secrets of a config go. `others` are entries that it does not have. */
export async function secretPlaceOf(config: EditableConfig, ...others: unknown[]): Promise<SecretPlace> {
  return secretPlace(config.file, [...(await entriesOf(config)).map(([, { entry }]) => entry), ...others]);
}

/** Where the secrets have gone. */
export function secretsNote(place: string, names: readonly string[]): string | undefined {
  if (names.length === 0) return undefined;
  return `${names.length === 1 ? 'Its secret is' : 'Its secrets are'} in ${shownPath(place)}, as ${names.join(', ')}.`;
}
