// Chooses the store that a dry run reads.
import { loadEnvFile } from '../config/env-file.js';
import { findConfigFile } from '../config/find-file.js';
import { readConfig } from '../config/read.js';
import type { Config } from '../config/schema.js';
import { createLog } from '../diagnostics/log.js';
import { Stores } from '../store/index.js';

/**
 * The proposed config with a read-only store: its own `store`, else that of the config in use. Unless that is named, it
 * is the first that has a store: the one found from the working folder, the proposed one itself, or the one beside that.
 */
export async function withReadOnlyStore(proposed: Config, currentFile: string | undefined): Promise<Config> {
  const reading = (readsStoreOf: Config) => {
    // Reading another config has put its variables in force.
    loadEnvFile(proposed.file);
    return { ...proposed, readsStoreOf };
  };
  if (proposed.store !== undefined) return reading(proposed);
  const [current, log] = [await readConfig(currentFile), await createLog('silent')];
  const hasStore = (config: Config) => config.store !== undefined || new Stores(config, log).host.exists();
  if (currentFile !== undefined || hasStore(current)) return reading(current);
  if (hasStore(proposed)) return reading(proposed);
  const beside = await findConfigFile(undefined, proposed.folder);
  return reading(beside ? await readConfig(beside.file) : current);
}
