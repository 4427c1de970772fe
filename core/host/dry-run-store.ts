// Chooses the store that a dry run reads.
import { readConfig } from '../config/read.js';
import type { Config } from '../config/schema.js';
import { createLog } from '../diagnostics/log.js';
import { Stores } from '../store/index.js';

/**
 * The proposed config with a read-only store: its own `store`, else that of the config in use. Where that was only
 * searched for and has no store yet, the proposed file may be the one in use, so it is its own default.
 */
export async function withReadOnlyStore(proposed: Config, currentFile: string | undefined): Promise<Config> {
  if (proposed.store !== undefined) return { ...proposed, readsStoreOf: proposed };
  const [current, log] = [await readConfig(currentFile), await createLog('silent')];
  const hasStore = (config: Config) => config.store !== undefined || new Stores(config, log).host.exists();
  const isOwn = currentFile === undefined && !hasStore(current) && hasStore(proposed);
  return { ...proposed, readsStoreOf: isOwn ? proposed : current };
}
