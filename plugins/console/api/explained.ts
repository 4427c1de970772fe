// Lets the user read why the host's own services have failed.
import { StartupError, StoreError } from 'flowforge-mcp';
import { ApiError } from './api.js';

/** A mistake in what was asked, a damaged lock file or a store that is away gives this status, with its message. */
export function explained<T>(work: Promise<T>, status: number): Promise<T> {
  return work.catch((error: unknown) => {
    throw error instanceof StartupError || error instanceof StoreError
      ? new ApiError(status, error.message)
      : error;
  });
}
