// The two databases of a host, the config's and the system user's, and each plugin's view of them.
import { createHash } from 'node:crypto';
import { basename, dirname, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import type { Logger } from 'pino';
import type { Provider } from '../authoring/plugin.js';
import { type KeyValues, Store } from '../authoring/store.js';
import type { Config } from '../config/schema.js';
import { isPostgresUrl, storeOwner } from '../config/store.js';
import type { Migration, Tables } from '../model/tables.js';
import { within } from '../time/deadline.js';
import { CLOSE_MS, Database, type Location } from './database.js';
import { StoredValues } from './key-values.js';
import { ValueTables } from './value-tables.js';

type Settings = Pick<
  Config,
  'store' | 'storeKey' | 'file' | 'folder' | 'keepsUserStoreInMemory' | 'readsStoreOf' | 'isAtTerminal'
>;

/** Nothing is opened until it is used. */
export class Stores {
  /** The one that the config's `store` names, or its default. */
  readonly host: Database;
  private readonly hostValues: ValueTables;
  private readonly userValues: ValueTables;

  constructor(config: Settings, hostLog: Logger) {
    const log =
      config.isAtTerminal && hostLog.level === 'info' ? hostLog.child({}, { level: 'warn' }) : hostLog;
    const data = envPaths('flowforge-mcp', { suffix: '' }).data;
    const owner = config.readsStoreOf ?? config;
    const [isExplicit, isReadOnly] = [owner.store !== undefined, owner !== config];
    this.host = new Database(locationOf(owner, data), { log, key: owner.storeKey, isExplicit, isReadOnly });
    this.hostValues = new ValueTables(this.host);
    const user = config.keepsUserStoreInMemory ? 'memory' : { file: join(data, 'user.db') };
    this.userValues = new ValueTables(new Database(user, { log }));
  }

  of(plugin: string): Store {
    return new PluginStore(plugin, this.hostValues, this.userValues);
  }

  /** For `Environment.pluginServices`. */
  readonly providersFor = (plugin: string): Provider[] => [{ token: Store, useValue: this.of(plugin) }];

  /** Gives pending writes a moment to finish. */
  async close(): Promise<void> {
    await Promise.all(
      [this.hostValues, this.userValues].map(async (values) => {
        await within(CLOSE_MS, values.writes.idle(), () => {});
        values.stopSweeping();
        await values.database.close();
      }),
    );
  }
}

class PluginStore extends StoredValues implements Store {
  readonly isExplicit: boolean;
  readonly encrypted: KeyValues;
  readonly user: KeyValues;
  private readonly database: Database;
  private readonly usedTables = new Set<string>();

  constructor(
    private readonly plugin: string,
    host: ValueTables,
    user: ValueTables,
  ) {
    super(host, plugin, 'plain');
    this.database = host.database;
    this.isExplicit = host.database.isExplicit;
    this.encrypted = new StoredValues(host, plugin, 'encrypted');
    this.user = new StoredValues(user, plugin, 'encrypted');
  }

  tables<Schema>(group: string, migrations: readonly Migration[]): Tables<Schema> {
    if (typeof group !== 'string' || !/^[\w-]+$/.test(group) || !Array.isArray(migrations))
      throw new TypeError(
        "tables() takes a name of letters, digits, _ and -, and a list: tables('visits', [migration]).",
      );
    // The host's own namespaces have no slash.
    const { mayExist, read, write } = this.database.tables<Schema>(
      `${this.plugin}/${group}`,
      migrations,
      this.usedTables,
    );
    return { mayExist, read, write: (queries) => write(queries) };
  }
}

function locationOf({ store, file, folder }: Settings, dataFolder: string): Location {
  if (store === ':memory:') return 'memory';
  if (store) return isPostgresUrl(store) ? { url: store } : { file: resolve(folder, store) };
  const owner = storeOwner({ file, folder });
  const label = basename(dirname(owner)).replace(/[^\w-]/g, '_');
  const hash = createHash('sha256').update(owner).digest('hex');
  return { file: join(dataFolder, 'stores', `${label.slice(0, 40)}-${hash.slice(0, 16)}.db`) };
}
