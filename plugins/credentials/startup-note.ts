// Tells the operator, once the host listens, which redirect URI to register at upstreams.
import { inject, LOGGER, type Logger, OPTIONS, Service, Site } from 'flowforge-mcp';
import { Links } from './links.js';

@Service()
export class StartupNote {
  constructor(
    @inject(OPTIONS) private readonly options: { readonly hasConfiguredClients: boolean },
    @inject(Site) private readonly site: Site,
    @inject(Links) private readonly links: Links,
    @inject(LOGGER) private readonly log: Logger,
  ) {}

  init(): void {
    if (!this.options.hasConfiguredClients) return;
    void this.site.listening.then(() =>
      this.log.info(
        `The redirect URI to register for each oauth.clientId with perUser is ${this.links.to('callback')}`,
      ),
    );
  }
}
