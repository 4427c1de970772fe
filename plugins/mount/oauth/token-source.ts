// Where a connection gets its bearer tokens: the host's own, or one caller's.
import type { Challenge } from 'flowforge-mcp';

export interface TokenSource {
  current(): Promise<string | undefined>;
  /** A token in place of the one that got a 401, if there is one. */
  renew(refused: string | undefined, challenge: Challenge): Promise<string | undefined>;
  discard?(token: string | undefined): void;
  stepUp?(refused: string | undefined, challenge: Challenge): Promise<string | undefined>;
  scopeWith?(wanted: string): string;
}
