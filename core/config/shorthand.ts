import { z } from 'zod';
import { texts } from './fields.js';
import { OPERATOR_KEYS, type PluginEntry } from './plugin-entry.js';
import type { Config } from './schema.js';

// Whatever is not an operator's key is an option of the plugin, which checks it.
const entries = z.record(z.string().min(1), z.looseObject(OPERATOR_KEYS)).optional();

/** The config's keys that stand for entries of `plugins`. */
export const SHORTHAND_KEYS = { mcpServers: entries, mount: texts.optional(), apis: entries };

/** The config's `plugins`, followed by the entries that its shorthand stands for. */
export async function pluginEntries(config: Config): Promise<PluginEntry[]> {
  return [
    ...config.plugins,
    ...expand('flowforge-mcp/mount', config.mcpServers),
    ...expand('flowforge-mcp/openapi', config.apis),
  ];
}

function expand(use: string, written: Config['apis'] = {}): PluginEntry[] {
  return Object.entries(written).map(([key, entry]) => {
    const pairs = Object.entries(entry);
    const options = Object.fromEntries(pairs.filter(([name]) => !Object.hasOwn(OPERATOR_KEYS, name)));
    const operator = Object.fromEntries(pairs.filter(([name]) => Object.hasOwn(OPERATOR_KEYS, name)));
    return { name: key, prefix: key, ...operator, use, options } as PluginEntry;
  });
}
