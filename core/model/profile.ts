// A profile is a narrower view of what the host serves, under a name and at a URL of its own.
import type { Kind, Listing } from './entry.js';

export const PROFILE_NAME = /^[A-Za-z\d][\w-]{0,63}$/;

/** What a profile is asked about: a tool, or a prompt or resource of a plugin that has no tools. */
export interface ProfileEntry {
  readonly kind: Kind;
  /** As clients see it. */
  readonly listing: Listing;
  /** As `Call.formerName`. */
  readonly formerName?: string;
  readonly plugin: string;
  /** Only on a tool that stands in for tools that are not known yet: how their names begin. */
  readonly standsInFor?: string;
}

export interface Profile {
  /** The last part of its URL. */
  readonly name: string;
  /** Needed to enter it. */
  readonly scopes?: readonly string[];
  /** Replaces the config's own `instructions`. Those of the plugins in the profile still follow. */
  readonly instructions?: string;
  /** It must always give the same answer for an entry. Without it, the profile has everything. */
  includes?(entry: ProfileEntry): boolean;
  /**
   * Whether `includes` may take anything of a server whose tools' names begin so. A command starts no server that it
   * refuses. `known` has how the names of all servers' tools begin, and the names of the other tools.
   */
  mayInclude?(start: string, known: readonly string[]): boolean;
}

/** The NAME in `<endpointPath>/NAME`, whether or not there is such a profile. */
export function profileInPath(endpointPath: string, path: string): string | undefined {
  const start = endpointPath.endsWith('/') ? endpointPath : `${endpointPath}/`;
  const name = path.startsWith(start) ? path.slice(start.length).replace(/\/$/, '') : '';
  return PROFILE_NAME.test(name) ? name : undefined;
}
