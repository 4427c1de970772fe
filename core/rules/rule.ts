import type { Place } from '../schema/walk.js';
import type { Entry, Listing } from './listing.js';
import type { Severity } from './types.js';

/** What a rule found, before the operator's settings give it a severity. */
export interface Problem {
  readonly on: Entry;
  readonly at?: Place;
  readonly message: string;
  readonly fix: string;
}

export interface Rule {
  readonly id: string;
  readonly severity: Severity;
  check(listing: Listing): Iterable<Problem>;
}
