// The plugin's errors, by what they lead to: a failed start, a withheld operation or a retry.
import { StartupError } from 'flowforge-mcp';

/** A mistake in the config or the document. Retrying cannot fix it, so it stops startup. */
export function configError(id: string, message: string): StartupError {
  return new StartupError('config', message, { id });
}

/** One operation cannot become a tool. It is withheld with this message, and the others are served. */
export class OperationError extends Error {}

/** A temporary failure, which the host retries. It has no stack trace, as it is not a bug. */
export function retryableError(message: string): Error {
  return Object.assign(new Error(message), { stack: message });
}
