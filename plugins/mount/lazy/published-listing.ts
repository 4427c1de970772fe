// What is published of a mounted server: the lists of a live session, or remembered ones that a request must refresh.
import type { Publisher } from 'flowforge-mcp';
import type { ListCache } from '../list-cache.js';
import { LIST_NAMES } from '../upstream/lists.js';
import type { UpstreamSession } from '../upstream/session.js';
import { CAPABILITIES } from './recorder.js';
import type { DatedListing, WholeListing } from './stored-listing.js';

export class PublishedListing {
  /** While it comes from no live session: when it was last known to be true. */
  listedAt?: number;
  private capabilities?: Pick<UpstreamSession, 'supports'>;

  /** `refresh` starts the server. The host calls it before it lets a request use a remembered listing. */
  constructor(
    private readonly listCache: ListCache,
    private readonly publisher: Publisher,
    private readonly refresh: () => Promise<void>,
  ) {}

  get exists(): boolean {
    return this.capabilities !== undefined;
  }

  supports(capability: string): boolean {
    return this.capabilities?.supports(capability) ?? false;
  }

  /** Publishes the cache as this session has just filled it. */
  publishLive(session: UpstreamSession): void {
    this.capabilities = session;
    this.listedAt = undefined;
    this.publisher.publish(this.listCache.publication());
  }

  /** Publishes the cache as remembered, since the server is not running. */
  publishRemembered(listedAt = Date.now()): void {
    const { listCache, refresh } = this;
    this.listedAt = listedAt;
    listCache.markRemembered();
    this.publisher.publish({ ...listCache.publication(), refresh, listedAt });
  }

  restore({ lists, capabilities, description, instructions, listedAt }: DatedListing): void {
    for (const name of LIST_NAMES) this.listCache.replace(name, lists[name]);
    Object.assign(this.listCache, { description, instructions });
    this.capabilities = { supports: (name) => capabilities.includes(name) };
    this.publishRemembered(listedAt);
  }

  copy(): WholeListing | undefined {
    if (!this.exists) return undefined;
    const { description, instructions } = this.listCache.publication();
    const lists = Object.fromEntries(LIST_NAMES.map((name) => [name, this.listCache.itemsOf(name)]));
    const capabilities = CAPABILITIES.filter((name) => this.supports(name));
    return { capabilities, description, instructions, lists: lists as WholeListing['lists'] };
  }
}
