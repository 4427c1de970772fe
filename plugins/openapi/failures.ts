import { StartupError } from 'flowforge-mcp';

/** A mistake that trying again cannot mend, so it stops startup. */
export function badApi(id: string, message: string): StartupError {
  return new StartupError('config', message, { id });
}

/** Why one operation is withheld. */
export class Unservable extends Error {}

/** A failure that may pass, so the host tries again. It has no stack, as no line of code is to blame. */
export function unavailable(message: string): Error {
  return Object.assign(new Error(message), { stack: message });
}
