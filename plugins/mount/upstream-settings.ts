// The name, options, secrets and limits of one mounted server, which its transports and clients share.
import { DownloadBudget, type KeyValues, type Secrets, type Setup } from 'flowforge-mcp';
import type { TokenSource } from './oauth/token-source.js';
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
  /** A call's time limit. */
  readonly callMs: number;
  /** Whether a person waits for it at a command line. */
  readonly isOneShot?: boolean;
  /** Where `login` leaves its tokens. Without it there is no OAuth, and only the entry's headers are sent. */
  readonly userStore?: KeyValues;
  /** What to do about tokens that do not work, if not to run `login`. */
  readonly loginAdvice?: string;
  /** Only for one caller's connection: that caller's tokens. */
  readonly tokens?: TokenSource;
  /** Whether the connection carries a credential or claim of one caller's. */
  readonly isPersonal?: boolean;
  /** If placeholders were filled to make these settings: the entry's as written, with the plugin's secrets. */
  readonly written?: UpstreamSettings;
}

export function upstreamSettings(
  { name, folder, limits }: Pick<Setup, 'name' | 'folder' | 'limits'>,
  options: Options,
  secrets: Secrets,
): UpstreamSettings {
  const messageBytes = Math.max(2 * limits.resultBytes, MIN_MESSAGE_BYTES);
  const budget = new DownloadBudget(limits.downloadBytes);
  return { name, folder, options, secrets, messageBytes, budget, callMs: options.timeoutMs ?? limits.callMs };
}
