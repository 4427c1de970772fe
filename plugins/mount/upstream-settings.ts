// The name, options, secrets and limits of one mounted server, which its transports and clients share.
import { DownloadBudget, type Secrets, type Setup } from 'flowforge-mcp';
import type { Options } from './options.js';

const MIN_MESSAGE_BYTES = 32 * 1024 * 1024;

export interface UpstreamSettings {
  readonly name: string;
  readonly options: Options;
  /** Where relative paths start from. */
  readonly folder: string;
  readonly secrets: Secrets;
  /** The largest message that is read. */
  readonly messageBytes: number;
  readonly budget: DownloadBudget;
  /** Sends only the entry's headers, and never looks for a stored sign-in. */
  readonly isAnonymous?: boolean;
}

export function upstreamSettings(
  { name, folder, limits }: Pick<Setup, 'name' | 'folder' | 'limits'>,
  options: Options,
  secrets: Secrets,
): UpstreamSettings {
  const messageBytes = Math.max(2 * limits.resultBytes, MIN_MESSAGE_BYTES);
  return { name, folder, options, secrets, messageBytes, budget: new DownloadBudget(limits.downloadBytes) };
}
