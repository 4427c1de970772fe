import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { watch } from 'chokidar';
import type { Config } from '../config/schema.js';
import { describeThrown } from '../diagnostics/location.js';
import { StartupError } from '../diagnostics/startup-error.js';
import type { Engine } from '../host/engine.js';
import { pluginFolders } from '../loader/find.js';
import { beginGeneration, importedFiles } from '../loader/import.js';

// An editor's save can be several events, and a new plugin several files.
const SETTLE_MS = 80;
const CODE = /\.([mc]?[jt]s)$/;
const NEED_RESTART = ['transport', 'http', 'auth', 'cluster', 'log'] as const;
// The transports and the rate limiter read the other limits once.
const RELOADED_LIMITS = new Set(['callMs', 'resultBytes', 'pageBytes', 'loadMs', 'joinMs']);

/** Reloads the engine when the config, a plugin or a file that they import changes. */
export async function watchAndReload(
  engine: Engine,
  first: Config,
  reread: () => Promise<Config>,
): Promise<{ close(): Promise<void> }> {
  const files = new Set<string>();
  const folders = new Set<string>();
  const holds = (folder: string, path: string) => path === folder || path.startsWith(folder + sep);
  const inPluginFolder = (path: string) => [...folders].some((folder) => holds(folder, path));
  // A file may be imported before it is written.
  const isNeighbour = (path: string) =>
    CODE.test(path) && [...files].some((file) => dirname(file) === dirname(path));
  const leadsSomewhere = (path: string) => [...files, ...folders].some((wanted) => holds(path, wanted));
  const watcher = watch([], {
    ignoreInitial: true,
    ignored: (path) =>
      !leadsSomewhere(path) &&
      !isNeighbour(path) &&
      (!inPluginFolder(path) || /[\\/](node_modules|\.git)$/.test(path)),
  });

  const follow = (config: Config) => {
    const known = new Set([...files, ...folders]);
    for (const file of [...importedFiles(), ...(config.file ? [config.file] : [])]) files.add(file);
    for (const folder of pluginFolders(config)) folders.add(folder);
    // By their parents, which see a path that is replaced or does not exist yet.
    const fresh = [...files, ...folders].filter((path) => !known.has(path));
    watcher.add([...new Set(fresh.map(existingParent))]);
    return fresh.length > 0;
  };

  let latest = first;
  let isBroken = false;
  const reload = async () => {
    beginGeneration();
    try {
      latest = await reread();
      await engine.reload(latest);
      isBroken = false;
      const changed = needingRestart(first, latest);
      if (changed.length > 0) engine.log.warn(`a change to ${changed.join(', ')} needs a restart`);
      engine.log.info({ tools: engine.toolCount }, 'reloaded');
    } catch (error) {
      isBroken = true;
      const cause = error instanceof StartupError ? error.message : describeThrown(error);
      engine.log.error(`not reloaded, so the last good version keeps serving. ${cause}`);
    }
    follow(latest);
  };

  let timer: NodeJS.Timeout | undefined;
  let reloading = Promise.resolve();
  watcher.on('error', (err) => engine.log.warn({ err }, 'a file cannot be watched'));
  watcher.on('all', (_, path) => {
    // A plugin may keep its data beside its code.
    if (!files.has(path) && !(CODE.test(path) && (isBroken || inPluginFolder(path)))) return;
    clearTimeout(timer);
    timer = setTimeout(() => {
      reloading = reloading.then(reload);
    }, SETTLE_MS);
  });
  if (follow(first)) await once(watcher, 'ready');
  return {
    async close() {
      clearTimeout(timer);
      await watcher.close();
      await reloading;
    },
  };
}

function needingRestart(first: Config, latest: Config): string[] {
  const limits = Object.keys({ ...first.limits, ...latest.limits }) as (keyof Config['limits'])[];
  return [
    ...NEED_RESTART.filter((key) => !isDeepStrictEqual(latest[key], first[key])),
    ...limits
      .filter((key) => !RELOADED_LIMITS.has(key) && latest.limits[key] !== first.limits[key])
      .map((key) => `limits.${key}`),
  ];
}

function existingParent(path: string): string {
  const parent = dirname(path);
  return existsSync(parent) ? parent : existingParent(parent);
}
