// A running host's answer to the `console` command: where its console is. On stdio it first opens a port.
import { HostControl, inject, Roots, Service, Setup, SignIn, Site, z } from 'flowforge-mcp';
import type { Hosts } from './hosts-types.js';

/** The kind of request. It and its answer pass through the store, so neither holds a link. */
export const ADDRESS = 'console';

export interface Address {
  readonly baseUrl: string;
  /** Whether no `auth` guards it. */
  readonly needsLink: boolean;
}

const requestSchema = z.object({ port: z.int().min(0).max(65_535).optional() });

@Service()
export class AddressHandler {
  constructor(
    @inject('history:hosts') private readonly hosts: Hosts,
    @inject(HostControl) private readonly control: HostControl,
    @inject(Setup) private readonly setup: Setup,
    @inject(Site) private readonly site: Site,
    @inject(Roots) private readonly roots: Roots,
    @inject(SignIn, { optional: true }) private readonly signIn: SignIn | undefined,
  ) {}

  init(): void {
    this.hosts.handle(ADDRESS, (input) => this.address(requestSchema.parse(input).port), this.setup.signal);
  }

  private async address(port: number | undefined): Promise<Address> {
    if (!this.roots.hasOneClient) return { baseUrl: this.site.baseUrl, needsLink: !this.signIn };
    return { baseUrl: await this.control.serveRoutes(this.setup.name, port), needsLink: true };
  }
}
