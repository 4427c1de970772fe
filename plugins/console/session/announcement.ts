// Tells the operator how to open the console, when the host starts.
import { inject, LOGGER, type Logger, Roots, Service, Setup, SignIn, Site, systemUser } from 'flowforge-mcp';
import { LINK_MINUTES, Links } from './links.js';

/** What each host was last told. `Site` is the same object through reloads, which must not repeat it. */
const announced = new WeakMap<Site, string>();

@Service()
export class Announcement {
  constructor(
    @inject(Links) private readonly links: Links,
    @inject(Site) private readonly site: Site,
    @inject(Setup) private readonly setup: Setup,
    @inject(Roots) private readonly roots: Roots,
    @inject(LOGGER) private readonly log: Logger,
    @inject(SignIn, { optional: true }) private readonly signIn: SignIn | undefined,
  ) {}

  init(): void {
    const { site, log } = this;
    const way = this.roots.hasOneClient ? 'command' : this.signIn ? 'address' : 'link';
    if (!this.setup.isServing || announced.get(site) === way) return;
    announced.set(site, way);
    if (way === 'command') log.info('to open the console, run `flowforge-mcp console` with the same config');
    void site.listening
      .then(() => (way === 'link' ? this.printLink() : log.info(`the console is at ${site.baseUrl}/console`)))
      .catch((err) =>
        log.error({ err }, 'no link to the console could be made; run `flowforge-mcp console`'),
      );
  }

  /** Not through the log, whose level could hide the only way in. */
  private async printLink(): Promise<void> {
    const link = await this.links.create(this.site.baseUrl, systemUser());
    process.stderr.write(
      `Open the console with this link. It works once, within ${LINK_MINUTES} minutes: ${link}\n`,
    );
  }
}
