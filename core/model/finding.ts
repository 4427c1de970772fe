// One line of the report of `check`.
import type { Kind, Location } from './entry.js';

export type Severity = 'error' | 'warn';

export interface Finding {
  readonly rule: string;
  readonly severity: Severity;
  readonly plugin?: string;
  readonly kind: Kind | 'instructions';
  /** Also a prompt's or resource's name. */
  readonly tool: string;
  /** A dotted path. */
  readonly param?: string;
  /** Every such path, when the finding is about several parameters. */
  readonly params?: readonly string[];
  readonly message: string;
  readonly fix: string;
  readonly location?: Location;
}
