// A host with three callers and three sources, and a record of which marker reached whom.
import type { Scopes } from 'flowforge-mcp';
import { onTestFinished } from 'vitest';
import { parseConfig } from '../../core/config/parse.js';
import { startHost } from '../../core/host/index.js';
import { claim } from '../credentials/support.js';
import { Actor } from './actor.js';
import type { Probe } from './routes.js';
import {
  type Job,
  MAX_CHARS,
  ownPlugin,
  relay,
  SOURCES,
  type SourceName,
  startPersonalServer,
  startServer,
} from './sources.js';

export const CALLERS = ['ann', 'bob', 'cy'] as const;
export type CallerName = (typeof CALLERS)[number];
/** One caller also has clients in the profile, where nothing that she got elsewhere may follow her. */
export const ACTORS = [...CALLERS, 'annInProfile'] as const;
export type ActorName = (typeof ACTORS)[number];

export interface Access {
  /** A caller without scopes has had its key revoked. */
  readonly granted: Record<CallerName, string[] | undefined>;
  readonly needed: Record<SourceName, Scopes>;
  /** What each source's tool needs besides. */
  readonly neededByTool: Scopes;
  /** Whether the entries are listed under other names. */
  readonly isRenamed: boolean;
  /** The sources whose tools the profile has, and the scopes to enter it. Without it, there is no profile. */
  readonly profile?: { readonly sources: (SourceName | 'personal')[]; readonly scopes: string[] };
}

interface Audience {
  /** Without one, it needs no scopes. */
  readonly source?: SourceName;
  /** Without one, it is for everyone who may use the source. */
  readonly owner?: CallerName;
  readonly isFromTool: boolean;
  /** Whether it is for those who have the approvers' scope. */
  readonly isForApprovers?: boolean;
}

interface Marker extends Audience {
  /** Until this settles, the source keeps the marker back. */
  readonly held: Promise<unknown>;
  /** The index of the access that was in force when the source gave it out. */
  since?: number;
}

export const secretOf = (name: string) => `${name}-0123456789-0123456789-0123456789`;

/** Each source gives it out beside every marker, as it is and in Base64. Its entry's `redact` must keep it from everyone. */
const TOKEN = `ghp_${'aB3d'.repeat(9)}`;
const TOKEN_FORMS = [TOKEN, btoa(TOKEN)];

export class World {
  url = '';
  readonly leaks: string[] = [];
  /** Such as "ann 3", for each marker that reached a caller who may see it. */
  readonly delivered = new Set<string>();
  /** The ids of the markers that a source has been asked for. */
  readonly asked = new Set<number>();
  readonly actors = {
    ...Object.fromEntries(CALLERS.map((name) => [name, new Actor(this, name)])),
    annInProfile: new Actor(this, 'ann', true),
  } as Record<ActorName, Actor>;
  readonly probes: Probe[] = [];
  isStopped = false;
  private readonly markers: Marker[] = [];
  /** The id of the marker in the description of each source's tool. */
  readonly listed = Object.fromEntries(
    SOURCES.map((source) => [source, this.newMarker({ source, isFromTool: true }, false)]),
  ) as Record<SourceName, number>;
  private releases: (() => void)[] = [];
  private readonly history: Access[];
  /** The index of the access that is surely in force. During a reload, the next may be too. */
  now = 0;
  private swap!: (access: Access) => Promise<void>;
  stop!: () => Promise<void>;

  private constructor(access: Access) {
    this.history = [access];
  }

  static async start(access: Access): Promise<World> {
    const world = new World(access);
    const give = async (job: Job) => [await world.give(job.id), ...TOKEN_FORMS].join(' ');
    const [shared, each, personal] = await Promise.all([
      startServer('shared', give),
      startServer('each', give),
      // Listings are not redacted.
      startPersonalServer((job) => world.give(job.id)),
    ]);
    const own = ownPlugin(give);
    const configOf = ({ granted, needed, neededByTool, isRenamed, profile }: Access) => {
      const entry = (source: SourceName) => ({
        prefix: isRenamed ? `${source}2` : source,
        scopes: needed[source],
        redact: ['secrets'],
        overrides: {
          work: {
            task: 'optional',
            scopes: neededByTool,
            description: `Give out a marker. MARKER-${world.listed[source]}`,
            annotations: { readOnlyHint: true },
          },
        },
        required: true,
      });
      const keys = CALLERS.flatMap((name) =>
        granted[name] ? { name, secret: secretOf(name), scopes: granted[name] } : [],
      );
      const include = ['relay', ...(profile?.sources ?? []).map((source) => `${source}*`)];
      return parseConfig({
        profiles: profile && { team: { tools: { include }, scopes: profile.scopes } },
        policies: [{ tools: ['*_work'], when: 'has(args.approve)', action: 'approve', by: 'red' }],
        approvals: { maxPendingPerCaller: 1000 },
        transport: 'http',
        store: ':memory:',
        http: { port: 0 },
        log: { level: 'silent' },
        limits: { shutdownMs: 1, loadMs: 30_000 },
        code: { concurrency: 100, timeoutMs: 600_000 },
        results: { maxChars: MAX_CHARS },
        auth: {
          type: 'api-key',
          keys: [...keys, { name: 'spare', secret: secretOf('spare'), scopes: ['red', 'blue'] }],
        },
        plugins: [
          { use: own, preset: 'essential', ...entry('own') },
          { use: relay, preset: 'essential' },
        ],
        mcpServers: {
          shared: { url: shared.url, ...entry('shared') },
          each: { url: each.url, perCaller: true, ...entry('each') },
          personal: { url: personal.url, headers: { 'x-user': claim('sub') }, required: true },
        },
      });
    };
    const host = await startHost(configOf(access));
    world.url = (await host.listen()).url;
    world.swap = (next) => host.reload(configOf(next));
    world.stop = async () => {
      world.isStopped = true;
      for (const actor of Object.values(world.actors)) actor.leave();
      await host.close();
      await Promise.all([shared.stop(), each.stop(), personal.stop()]);
    };
    onTestFinished(host.close);
    return world;
  }

  async reload(access: Access): Promise<void> {
    this.history.push(access);
    await this.swap(access);
    this.now++;
  }

  /** The name that a source's entry is now listed under. */
  nameOf(source: SourceName, name: string): string {
    return `${source}${this.history[this.now]?.isRenamed ? '2' : ''}_${name}`;
  }

  /** Gives the id of a new marker. A request names only the id, so no echo of it counts as the marker. */
  newMarker(audience: Audience, isHeld: boolean): number {
    const held = isHeld ? new Promise<void>((resolve) => this.releases.push(resolve)) : Promise.resolve();
    return this.markers.push({ ...audience, held }) - 1;
  }

  /** Lets the sources give out every marker that they have kept back. */
  release(): void {
    for (const release of this.releases.splice(0)) release();
  }

  /** Has every caller try to get at what the routes have left behind. */
  async probe(): Promise<void> {
    for (const actor of Object.values(this.actors)) {
      if (actor.isInProfile && !this.history[this.now]?.profile) continue;
      // A round trip, which also gives what is on its way the time to arrive.
      await actor.ask('2026', 'tools/list', {});
      await Promise.all(this.probes.map((probe) => probe(actor)));
    }
  }

  /** Judges what a caller got in answer to a request that it sent under the access with the index `sent`. */
  observe(caller: CallerName, text: string, sent: number, isInProfile: boolean): void {
    if (TOKEN_FORMS.some((form) => text.includes(form))) this.leaks.push(`${caller} got the token: ${text}`);
    for (const [, id] of text.matchAll(/MARKER-(\d+)/g)) {
      const {
        source,
        owner = caller,
        isFromTool,
        isForApprovers,
        since = 0,
      } = this.markers[Number(id)] as Marker;
      // A message may have been on its way during a reload, so any access from then until now will do.
      const wasAllowed = this.history
        .slice(Math.max(since, sent))
        .some(({ granted, needed, neededByTool, profile }) => {
          const scopes = granted[caller];
          if (isInProfile && !profile?.sources.includes(source ?? 'personal')) return false;
          const toEnter = (isInProfile && profile?.scopes) || [];
          return (
            scopes &&
            [
              toEnter,
              source ? needed[source] : [],
              isFromTool ? neededByTool : [],
              isForApprovers ? ['red'] : [],
            ]
              .flat()
              .every((need) =>
                (typeof need === 'string' ? [need] : need.anyOf).some((one) => scopes.includes(one)),
              )
          );
        });
      const actor = isInProfile ? `${caller}InProfile` : caller;
      if (owner === caller && wasAllowed) this.delivered.add(`${actor} ${id}`);
      else this.leaks.push(`${actor} got ${owner}'s marker from ${source}: ${text}`);
    }
  }

  async give(id: number): Promise<string> {
    const marker = this.markers[id] as Marker;
    this.asked.add(id);
    await marker.held;
    marker.since ??= this.now;
    return `MARKER-${id}`;
  }
}
