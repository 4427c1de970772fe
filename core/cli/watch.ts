// `serve --watch`: reloads when the config, the lock, a plugin or a file that they import or mount changes.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import { watch } from 'chokidar';
import { PLACES } from '../config/find-file.js';
import type { Config } from '../config/schema.js';
import { mountedFiles } from '../config/shorthand.js';
import type { Engine } from '../host/engine.js';
import { pluginFolders } from '../loader/find.js';
import { importedFiles } from '../loader/import.js';
import { lockPath } from '../registry/lock/file.js';
import type { Reloader } from './reload.js';

// An editor's save can be several events, and a new plugin several files.
const DEBOUNCE_MS = 80;
const CODE = /\.([mc]?[jt]s)$/;

export async function watchAndReload(
  reloader: Reloader,
  engine: Engine,
): Promise<{ close(): Promise<void> }> {
  const files = new Set<string>();
  const folders = new Set<string>();
  const contains = (folder: string, path: string) => path === folder || path.startsWith(folder + sep);
  const inPluginFolder = (path: string) => [...folders].some((folder) => contains(folder, path));
  // An import may be written before its file exists, so code beside a watched file is watched too.
  const isNeighbour = (path: string) =>
    CODE.test(path) && [...files].some((file) => dirname(file) === dirname(path));
  const containsWatched = (path: string) => [...files, ...folders].some((wanted) => contains(path, wanted));
  const watcher = watch([], {
    ignoreInitial: true,
    ignored: (path) =>
      !containsWatched(path) &&
      !isNeighbour(path) &&
      (!inPluginFolder(path) || /[\\/](node_modules|\.git)$/.test(path)),
  });

  const watchFilesOf = (config: Config) => {
    const known = new Set([...files, ...folders]);
    for (const file of [...importedFiles(), ...mountedFiles(config), lockPath(config)]) files.add(file);
    // With no config, one may yet be made.
    for (const file of config.file ? [config.file] : PLACES) files.add(resolve(config.folder, file));
    for (const folder of pluginFolders(config)) folders.add(folder);
    // The parent folders are watched, to notice a path that is replaced or does not exist yet.
    const fresh = [...files, ...folders].filter((path) => !known.has(path));
    watcher.add([...new Set(fresh.map(existingParent))]);
    return fresh.length > 0;
  };

  let isClosed = false;
  const reload = async (isPluginCode: boolean) => {
    await reloader.reload();
    if (isClosed) return;
    // Sends list_changed even if no listing differs, so that the author's client shows that the edit has loaded.
    if (isPluginCode && !reloader.isBroken) engine.announceAll();
    watchFilesOf(reloader.latest);
  };
  let timer: NodeJS.Timeout | undefined;
  watcher.on('error', (err) => engine.log.warn({ err }, 'a file cannot be watched'));
  watcher.on('all', (_, path) => {
    // Other files are ignored, since a plugin may write data beside its code.
    if (!files.has(path) && !(CODE.test(path) && (reloader.isBroken || inPluginFolder(path)))) return;
    clearTimeout(timer);
    timer = setTimeout(() => {
      void reload(CODE.test(path) && path !== reloader.latest.file);
    }, DEBOUNCE_MS);
  });
  if (watchFilesOf(reloader.latest)) await once(watcher, 'ready');
  return {
    async close() {
      isClosed = true;
      clearTimeout(timer);
      await watcher.close();
    },
  };
}

function existingParent(path: string): string {
  const parent = dirname(path);
  return existsSync(parent) ? parent : existingParent(parent);
}
