// Publishes a server that is reached as each caller: what it lists to nobody is for all, and the rest for those to
// whom it was listed. See docs/listings.md.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import {
  type CallerInfo,
  type Catalog,
  type Context,
  type Publisher,
  type Reporter,
  type Selection,
  type Setup,
  type Store,
  type ToolDefinition,
  ToolError,
} from 'flowforge-mcp';
import { LRUCache } from 'lru-cache';
import type { Forwarder } from '../definitions.js';
import type { Request } from '../forward.js';
import type { ListCache } from '../list-cache.js';
import type { NoAnswer } from '../no-answer.js';
import { DAY_MS } from '../options.js';
import type { CallerClients, CallerLease } from '../upstream/caller-clients.js';
import type { Connector } from '../upstream/connector.js';
import { connectTool } from './connect-tool.js';
import { ListingFetcher, outsideCall } from './fetcher.js';
import { People } from './people.js';
import { PublicListing } from './public-listing.js';
import { ServedListing } from './served.js';

const SYNC_MS = 30_000;
/** How old a listing may be when its person lists. Reading it again costs a session, or for a command a process. */
const FRESH_MS = { url: 600_000, command: DAY_MS };
const LINK_POLL_MS = 1000;
const LINK_POLLS = 300;
const MAX_PEOPLE = 10_000;
const MAX_AWAITED = 100;
/** Who has the listing that was read with the token of `login`. */
const OPERATOR = 'login';

export interface ListingServices {
  readonly connector: Connector;
  readonly callers: CallerClients;
  readonly catalog: Catalog;
  readonly forwarder: Forwarder;
  readonly listCache: ListCache;
  readonly publisher: Publisher;
  readonly reporter: Reporter;
  readonly setup: Setup;
  readonly store: Store;
  explain(error: unknown): unknown;
}

export class PersonalListings {
  readonly fetcher: ListingFetcher;
  private readonly people: People;
  private readonly served: ServedListing;
  private readonly everyones: PublicListing;
  private connect?: ToolDefinition;
  /** The people at a URL whose listing this process has lately read. */
  private readonly fresh = new LRUCache<string, true>({ max: MAX_PEOPLE, ttl: FRESH_MS.url });
  /** The people who have been given a link, and have yet to follow it. */
  private readonly awaited = new Set<string>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly services: ListingServices) {
    const { connector, callers, listCache, setup, store } = services;
    const { log, upstream } = connector;
    const { listBytes } = setup.limits;
    this.people = new People(store.encrypted, upstream.options, listBytes, log, () => this.publish());
    this.served = new ServedListing(this.people.table, listCache);
    this.everyones = new PublicListing(
      callers.connectorForNobody(),
      listBytes,
      () => this.served.setPublic(this.everyones.reader) && this.publish(),
      () => this.people.table.people.size > 0,
      (text) => services.reporter.output(text),
    );
    this.fetcher = new ListingFetcher(callers, this.people, listBytes, log, (person, hasChanged) => {
      this.fresh.set(person, true);
      if (hasChanged && (this.failure || this.served.differsFromPublic(person))) this.everyones.renew();
    });
  }

  /** Whether the server answers, if only to refuse. One person's failure does not count. */
  get isUp(): boolean {
    return this.everyones.hasTried && !this.failure;
  }

  get failure(): NoAnswer | undefined {
    return this.everyones.failure;
  }

  async start(): Promise<void> {
    const { setup } = this.services;
    await this.people.loadAll();
    await this.everyones.read();
    if (setup.signal.aborted) return;
    if (setup.isServing) this.timer = setInterval(() => this.people.loadAll(), SYNC_MS).unref();
    else if (this.people.table.people.size === 0) await this.readAsOperator();
    this.publish();
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    await Promise.all([this.everyones.close(), this.people.close()]);
  }

  check(): void {
    this.everyones.renew();
  }

  supports(capability: string): boolean {
    return this.served.itemOf(`capability ${capability}`) !== undefined;
  }

  /** Connects for a call. That renews the caller's listing, and the call must not run on a tool that has changed. */
  async beforeCall({ method, params }: Request, lease: CallerLease): Promise<void> {
    if (method !== 'tools/call' || lease.connection.client.isUp) return;
    const served = () => this.served.itemFor(lease.connection.caller.callerId, `tools ${params.name}`);
    const before = served();
    await lease.ready();
    if (before && !isDeepStrictEqual(before, served()))
      throw new ToolError(
        `The server "${this.services.setup.name}" has changed this tool, so the call did not run. List the tools, and call it again.`,
      );
  }

  /** For `check`, `list` and `lock`, when no caller's listing is stored. */
  private async readAsOperator(): Promise<void> {
    const { callers, connector, setup } = this.services;
    if (connector.upstream.options.oauth?.perUser) {
      const own = new PublicListing(
        callers.connectorForNobody({ usesLogin: true }),
        setup.limits.listBytes,
        () => {},
      );
      await own.read();
      await own.close();
      if (own.reader?.failures.size === 0) this.people.table.set(OPERATOR, own.reader.listing, Date.now());
    }
    const reason = this.whyUnread();
    if (reason && !this.served.hasPublicTools)
      connector.log.warn(`${setup.name} could not be listed. ${reason}`);
  }

  private publish(): void {
    const { publisher, setup, forwarder } = this.services;
    // Until then, what is for everyone cannot be told from what is not.
    if (!this.everyones.hasTried) return;
    const name = this.served.itemOf('tools connect') ? 'connect_your_account' : 'connect';
    if (this.connect?.data.name !== name)
      this.connect = connectTool(name, setup.name, forwarder.deadline, (ctx) => this.connectCaller(ctx));
    const { publication, select, versionsOf } = this.served.build(this.connect);
    const everything: Selection<object> = { entries: { has: () => true }, hasInstructions: true };
    publisher.publish({
      ...publication,
      audience: {
        select: ({ callerId }) => (setup.isServing || callerId ? select(callerId) : everything),
        prepare: (caller) => this.prepare(caller),
        // `lock` must see that there is a difference.
        versionsOf: setup.isServing ? versionsOf : undefined,
        unread: this.whyUnread(),
      },
    });
  }

  private whyUnread(): string | undefined {
    const [failure] = this.everyones.reader?.failures.values() ?? [];
    if (failure || this.people.table.people.size > 0) return failure;
    const { name } = this.services.setup;
    const login =
      this.services.connector.upstream.options.oauth?.perUser && `, or after: flowforge-mcp login ${name}`;
    return `No caller's listing is in the store. Run this with the host's store once someone has connected${login || '.'}`;
  }

  /** Brings a caller's listing up to date, or drops it if they no longer have the credential. */
  private async prepare(info: CallerInfo): Promise<void> {
    const caller = outsideCall(info);
    const { callerId } = caller;
    const held = await this.people.load(callerId);
    const { url, oauth } = this.services.connector.upstream.options;
    const isRemote = url !== undefined;
    // No process is started to learn whether a command lists more to this caller.
    if (!held && !isRemote && this.served.hasPublicTools) return;
    try {
      // Nobody disconnects from an exchange, and one that fails must not be tried at every list.
      if (!oauth?.exchange) await this.services.callers.check(caller);
    } catch (error) {
      return error instanceof ToolError ? this.people.forget(callerId) : undefined;
    }
    const isFresh = isRemote ? this.fresh.has(callerId) : Date.now() - (held?.readAt ?? 0) < FRESH_MS.command;
    if (!held || !isFresh) await this.fetcher.tryFetch(caller);
  }

  private async connectCaller(ctx: Context): Promise<boolean> {
    try {
      await this.fetcher.fetch(ctx);
    } catch (error) {
      const { options } = this.services.connector.upstream;
      if (ctx.callerId && !options.oauth?.exchange) void this.awaitCredential(outsideCall(ctx));
      throw this.services.explain(error);
    }
    const { catalog, setup } = this.services;
    const usable = new Set(catalog.list(ctx).map(({ name }) => name));
    return catalog.all(ctx).some(({ plugin, listing }) => plugin === setup.name && usable.has(listing.name));
  }

  /** Reads a caller's listing as soon as they have followed the link, so that their tools appear by themselves. */
  private async awaitCredential(caller: ReturnType<typeof outsideCall>): Promise<void> {
    const { callers, setup } = this.services;
    const { callerId } = caller;
    const isMissing = () =>
      callers.check(caller).then(
        () => false,
        () => true,
      );
    if (this.awaited.has(callerId) || this.awaited.size >= MAX_AWAITED) return;
    this.awaited.add(callerId);
    for (let polls = 0; polls < LINK_POLLS && !setup.signal.aborted; polls++) {
      if (await isMissing()) await sleep(LINK_POLL_MS, undefined, { ref: false });
      else {
        if (polls > 0) await this.fetcher.tryFetch(caller);
        break;
      }
    }
    this.awaited.delete(callerId);
  }
}
