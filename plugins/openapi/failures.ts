import { StartupError } from 'flowforge-mcp';

/** A mistake that trying again cannot mend, so it stops startup. */
export function badApi(id: string, message: string): StartupError {
  return new StartupError('config', message, { id });
}

/** Why one operation is withheld. */
export class Unservable extends Error {}
