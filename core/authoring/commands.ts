// The check that a command which controls access makes of the store.
import { StartupError } from '../diagnostics/startup-error.js';
import type { Store } from './store.js';

/** The default store is the system user's, so a command run as another user would change the wrong one. */
export function requireSharedStore({ isExplicit, location }: Store): void {
  if (isExplicit && location !== undefined) return;
  const problem = isExplicit
    ? "The config's store is ':memory:', which no running host shares with this command."
    : 'This command needs `store` in the config, so that it and the running hosts use the same one.';
  throw new StartupError(
    'config',
    `${problem} Give a SQLite file's path, such as ./flowforge.db, or a postgres:// URL, and restart the hosts.`,
  );
}
