// The stored hosts, the requests to them, and the tools that they served.
import { isRunning, type Migration, realPath, type Store, type Tables } from 'flowforge-mcp';

/** How often a host looks for requests, and for a change to write. */
export const POLL_MS = 1000;
export const HEARTBEAT_MS = 10_000;
const STALE_MS = 3 * HEARTBEAT_MS;

/** `record`, `input`, `answer` and `tools` are JSON. */
export interface Schema {
  hosts: { id: string; seen_at: number; record: string };
  requests: {
    id: string;
    host: string;
    kind: string;
    input: string;
    state: 'sent' | 'taken' | 'answered';
    answer: string | null;
    expires_at: number;
  };
  /** `config` is the file's path, or empty. */
  served: { config: string; changed_at: number; tools: string };
}

const MIGRATIONS: Migration[] = [
  async (db) => {
    const create = (table: string, key: string, time: string, texts: readonly string[]) =>
      texts.reduce(
        (builder, name) => builder.addColumn(name, 'text'),
        db.schema
          .createTable(table)
          .addColumn(key, 'text', (column) => column.primaryKey())
          .addColumn(time, 'bigint', (column) => column.notNull()),
      );
    await create('hosts', 'id', 'seen_at', ['record']).execute();
    await create('requests', 'id', 'expires_at', ['host', 'kind', 'input', 'state', 'answer']).execute();
    await create('served', 'config', 'changed_at', ['tools']).execute();
  },
];

export function hostTables(store: Store): Tables<Schema> {
  return store.tables('hosts', MIGRATIONS);
}

/** A pid may have gone to another process, so a live one is not enough. */
export function isAlive({ id, seen_at }: Pick<Schema['hosts'], 'id' | 'seen_at'>): boolean {
  return Date.now() - seen_at < STALE_MS && isRunning(id) !== false;
}

/** Links are followed now, and not when a host starts: Kubernetes updates a file by moving a link. */
export function isSameConfig(one = '', other = ''): boolean {
  return one === other || (one !== '' && other !== '' && realPath(one) === realPath(other));
}
