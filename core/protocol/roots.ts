import type { Server } from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import type { Roots } from '../authoring/host-services.js';
import type { Root } from '../model/mcp.js';

type AskForRoots = () => Promise<Root[] | undefined>;

/** The roots of a host's only client, which is the one that started it on stdio. They are asked for on first use. */
export class ClientRoots implements Roots {
  private readonly watchers = new Set<() => void>();
  private onInitialized!: (ask: AskForRoots) => void;
  private readonly initialized = new Promise<AskForRoots>((resolve) => {
    this.onInitialized = resolve;
  });
  private known: Promise<Root[] | undefined> | undefined;

  constructor(readonly hasOneClient: boolean) {}

  async list(): Promise<Root[] | undefined> {
    if (this.hasOneClient) this.known ??= this.initialized.then((ask) => ask());
    return this.known;
  }

  onChange(listener: () => void, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.watchers.add(listener);
    signal.addEventListener('abort', () => this.watchers.delete(listener));
  }

  /** Only for a 2025 client, since one of 2026 can be asked only within a call. */
  follow(server: Server, log: Logger): void {
    if (!this.hasOneClient) return;
    server.oninitialized = () => this.onInitialized(() => askForRoots(server, log));
    server.setNotificationHandler('notifications/roots/list_changed', () => {
      this.known = undefined;
      for (const watcher of this.watchers) watcher();
    });
  }
}

async function askForRoots(server: Server, log: Logger): Promise<Root[] | undefined> {
  if (!server.getClientCapabilities()?.roots) return undefined;
  try {
    return (await server.listRoots()).roots;
  } catch (err) {
    log.debug({ err }, 'the client did not give its roots');
    return undefined;
  }
}
