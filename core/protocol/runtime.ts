// What the protocol layer and the transports need from a running host.
import type { Implementation, ServerEventBus } from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import type { HostControl } from '../authoring/host-control.js';
import type { History } from '../model/history.js';
import type { PluginRoute } from '../model/hooks.js';
import type { Snapshots, Viewer } from '../model/snapshot.js';
import type { CallSettings, PipelineHost } from '../pipeline/host.js';
import type { Subscriptions } from '../pipeline/subscriptions.js';
import type { WorkCounter } from '../time/deadline.js';
import type { ClientRoots } from './roots.js';

/** One load of the config and its plugins. A call keeps the generation that it started on. */
export interface Generation extends Omit<Snapshots, 'hasProfiles'> {
  readonly info: Implementation;
  /** By name. `scopes` are needed to enter one. */
  readonly profiles: ReadonlyMap<string | undefined, { readonly scopes: readonly string[] }>;
  /** Those that any entry or profile needs. */
  readonly scopes: readonly string[];
  /** Whether the viewer's profile exists, and the caller has its scopes. */
  mayEnter(viewer: Viewer): boolean;
  readonly settings: CallSettings;
  settingsFor(viewer: Viewer): CallSettings;
  startsFor: PipelineHost['current']['startsFor'];
  readonly routes: readonly PluginRoute[];
  /** The size of a list's page. */
  readonly pageBytes: number;
  readonly calls: WorkCounter;
}

export interface RequestState extends History {
  /** A digest of the caller, method, name and arguments that the answers are for. */
  readonly call: string;
}

/** What every connection shares. */
export interface Runtime extends PipelineHost {
  readonly current: Generation;
  /** Set if the host serves this one profile alone. */
  readonly profile: string | undefined;
  /** How many tools are served, for the log. */
  readonly toolCount: number;
  readonly log: Logger;
  readonly bus: ServerEventBus;
  readonly subscriptions: Subscriptions;
  readonly roots: ClientRoots;
  /** The host's own origin, and what clients put before its paths. */
  readonly site: { listensAt(origin: string): void; readonly baseUrl: string };
  readonly health: { isReady(): Promise<boolean> };
  readonly control: HostControl & { readonly failedReloads: number };
}
