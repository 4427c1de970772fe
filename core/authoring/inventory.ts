// The service with which a plugin sees every tool of the host, as `list` and `lock` do.
import type { CallerInfo } from '../model/context.js';
import type { Kind, Listing } from '../model/entry.js';
import type { Finding } from '../model/finding.js';

export interface InventoryTool {
  readonly name: string;
  readonly plugin: string;
  /** `excluded`: the config's top-level `tools` leaves it out. */
  readonly state: 'served' | 'withheld' | 'excluded';
  /** Why it is not served, and the fix. */
  readonly reason?: string;
  /** As a model gets it, after the `listTools` hooks. Missing if its source could not make a tool of it. */
  listing(): Listing | undefined;
  readonly description?: string;
  readonly annotations?: Listing['annotations'];
  /** An estimate of what the listing costs. */
  readonly tokens: number;
  readonly formerName?: string;
  readonly isMeta: boolean;
  readonly standsIn: boolean;
  /** All are needed. A choice is written as `(a or b)`. */
  readonly scopes: readonly string[];
  /** What withholds it, and what the rules find in it. */
  findings(): readonly Finding[];
}

export interface ToolInventory {
  /** In the config's order. */
  readonly tools: readonly InventoryTool[];
  /** The plugins whose tools differ by caller. */
  readonly personal: readonly string[];
  /** The plugins whose tools are not known, as a server that has never started. */
  readonly unknown: readonly string[];
  /** The plugins that a `withholdPlugin` hook is asked about. */
  readonly withholdable: readonly string[];
}

/** A key's name, or else scopes. With neither, a client without authentication. */
export interface ViewAs {
  readonly key?: string;
  readonly scopes?: readonly string[];
  readonly profile?: string;
}

export interface ClientView {
  /** The names of the tools that it may call. */
  readonly callable: readonly string[];
  /** The names in its `tools/list`, which under search are only a few. */
  readonly listed: readonly string[];
  /** The cost of its lists and instructions. */
  readonly tokens: number;
  readonly instructions?: string;
  /** Why it sees nothing. */
  readonly refusal?: string;
}

export interface WordPart {
  readonly type: 'same' | 'removed' | 'added';
  readonly text: string;
}

/** In its `name`, paths and parts, invisible and lookalike characters are spelled out, as in `<U+200B>`. */
export interface LockChange {
  readonly plugin: string;
  readonly kind: Kind | 'instructions';
  readonly name: string;
  readonly type: 'new' | 'changed' | 'removed';
  /** Whether it is withheld now, by the lock or for another reason. */
  readonly isWithheld: boolean;
  readonly fields: readonly { readonly path: string; readonly parts: readonly WordPart[] }[];
  /** Accepts it. It is quoted for a POSIX shell. */
  readonly command: string;
  /** How many other changes that command accepts, as it goes by names. */
  readonly alsoAccepts: number;
}

export interface LockChanges {
  /** `missing`: there is no lock file. `off`: no plugin is locked. Neither has changes. */
  readonly state: 'locked' | 'missing' | 'off';
  readonly file: string;
  /** Accepts everything, or makes the file. */
  readonly command: string;
  /** Has the host follow the file. Set if that has changed since the host read it. */
  readonly reloadCommand?: string;
  /** The first of them, by plugin, kind and name. */
  readonly changes: readonly LockChange[];
  readonly total: number;
  /** The plugins that could not be compared in full. */
  readonly unread: readonly { readonly plugin: string; readonly reason: string }[];
}

/**
 * Injected to see what the host has, whatever the asker's scopes. Of what a source lists to some callers only, it
 * gives what `viewer` has. It waits until the host has started, so do not await it in `init`. A mistake in what is
 * asked, or a lock file that cannot be read, is a `StartupError`.
 */
export abstract class Inventory {
  /** In a command it starts no source, so it has only the tools that plugins declare. */
  abstract tools(viewer?: CallerInfo): Promise<ToolInventory>;
  /** The names that `viewAs` takes. */
  abstract keys(): Promise<readonly string[]>;
  abstract profiles(): Promise<readonly string[]>;
  abstract viewAs(as: ViewAs, viewer?: CallerInfo): Promise<ClientView>;
  /** What differs from the lock file as it is now. */
  abstract changes(viewer?: CallerInfo): Promise<LockChanges>;
  /** Asks the `withhold` hooks again, at once. Call it when their answers have changed. */
  abstract refresh(): void;
}
