// Tells the operator, once the host listens, what to register at the identity provider and what will not last.
import { inject, LOGGER, type Logger, OPTIONS, Service, Site, Store } from 'flowforge-mcp';
import type { Options } from './options.js';
import { CALLBACK_PATH } from './provider/identity-provider.js';

@Service()
export class StartupNotes {
  constructor(
    @inject(OPTIONS) private readonly options: Options,
    @inject(Site) private readonly site: Site,
    @inject(Store) private readonly store: Store,
    @inject(LOGGER) private readonly log: Logger,
  ) {}

  init(): void {
    if (this.options.oidc) void this.site.listening.then(() => this.write());
  }

  private write(): void {
    this.log.info(
      `The redirect URI to register at the identity provider is ${this.site.baseUrl}${CALLBACK_PATH}`,
    );
    if (this.store.location === undefined)
      this.log.warn(
        "The store is ':memory:', so a restart signs everyone out and forgets every client, and no command can block anyone. " +
          "Set store to a SQLite file's path or a postgres:// URL.",
      );
  }
}
