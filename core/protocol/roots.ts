import type { Roots } from '../authoring/host-services.js';
import type { Root } from '../model/mcp.js';
import type { Connection } from './connection.js';

/** The roots of a host's only client, which is the one that started it on stdio. They are asked for on first use. */
export class ClientRoots implements Roots {
  private readonly watchers = new Set<() => void>();
  private readonly connection: Promise<Connection>;
  private connect!: (connection: Connection) => void;
  private known: Promise<Root[] | undefined> | undefined;

  constructor(readonly hasOneClient: boolean) {
    this.connection = new Promise((resolve) => {
      this.connect = resolve;
    });
  }

  async list(): Promise<Root[] | undefined> {
    if (this.hasOneClient) this.known ??= this.connection.then(askForRoots);
    return this.known;
  }

  onChange(listener: () => void, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.watchers.add(listener);
    signal.addEventListener('abort', () => this.watchers.delete(listener));
  }

  /** Follows the client on this connection. One of 2026 can be asked only within a call. */
  follow(connection: Connection): void {
    const { server, era } = connection;
    if (!this.hasOneClient || era === 'modern') return;
    server.oninitialized = () => this.connect(connection);
    server.setNotificationHandler('notifications/roots/list_changed', () => {
      this.known = undefined;
      for (const watcher of this.watchers) watcher();
    });
  }
}

async function askForRoots({ server, runtime }: Connection): Promise<Root[] | undefined> {
  if (!server.getClientCapabilities()?.roots) return undefined;
  try {
    return (await server.listRoots()).roots;
  } catch (err) {
    runtime.log.debug({ err }, 'the client did not give its roots');
    return undefined;
  }
}
