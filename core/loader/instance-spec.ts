// What a plugin's instance is made from: the config's part and the host's.
import type { Logger } from 'pino';
import type { Setup, StartMode } from '../authoring/host-services.js';
import type { Plugin, Provider } from '../authoring/plugin.js';
import type { EntryFilter } from '../config/names.js';
import type { CredentialHost } from './credentials.js';

/** What the config says of an instance. A reload can keep a running instance whose spec is unchanged. */
export interface InstanceSpec {
  readonly definition: Plugin;
  readonly options: unknown;
  /** The texts in `options` that only look as if they had `${user:…}` or `${caller:…}`. */
  readonly literals: readonly string[];
  /** The operator's, for its routes and meta tools. The registry adds them to its other entries. */
  readonly scopes: readonly string[];
  readonly filter: EntryFilter | undefined;
  readonly setup: Pick<Setup, 'name' | 'folder' | 'search' | 'hiddenHeaders' | 'limits'>;
}

/** What the host gives to all plugins. It outlives a reload. */
export interface Environment {
  /** The supervisors that have plugins running: the current one, one that is starting, and earlier ones whose calls go on. */
  readonly supervisors?: Set<{ askWithholdHooks(): void }>;
  readonly log: Logger;
  /** Set by the commands that serve nothing. */
  readonly isSurvey?: boolean;
  /** `fresh` if it is missing. */
  readonly startMode?: StartMode;
  readonly transport: Setup['transport'];
  /** Whether servers and APIs start only through `OnDemand`. */
  readonly isOnDemand?: boolean;
  /** Services that every plugin may inject, such as `Notifier`. */
  readonly hostServices: readonly Provider[];
  /** Services of which each plugin gets its own. */
  readonly pluginServices?: (plugin: string) => readonly Provider[];
  /** Missing where plugins are loaded but not served. */
  readonly credentials?: CredentialHost;
  /** Providers that replace the plugins' own, such as a test's mocks. */
  readonly overrides?: readonly Provider[];
}
