// The config keys `history` and `console`, and the built-in plugins that they stand for.
import { z } from 'zod';
import { isObject } from '../model/json.js';
import { flag } from './fields.js';

export const HISTORY = 'flowforge-mcp/history';
export const DISABLED = 'flowforge-mcp/history/disabled';
export const HOSTS = 'flowforge-mcp/history/hosts';
export const CONSOLE = 'flowforge-mcp/console';

/** The plugin checks its own options. */
export const HISTORY_KEYS = {
  history: z.union([flag, z.looseObject({})], 'Write true, false or { days: 30 }').optional(),
  console: flag.optional(),
};

export type HistoryKeys = z.output<z.ZodObject<typeof HISTORY_KEYS>>;

/** The console needs the history, so it turns that on too. */
export function keepsHistory({ history, console }: HistoryKeys): boolean {
  return Boolean(history || console);
}

export function historyOptions({ history }: HistoryKeys): object {
  return isObject(history) ? { history } : {};
}

type Sources = { readonly store?: string } & { readonly [Key in 'mcpServers' | 'mount' | 'apis']?: object };

/** Whether the config's hosts follow `disable`. No command reaches a store in memory, though the console does. */
export function canDisable(config: HistoryKeys & Sources): boolean {
  const { store, mcpServers, mount, apis } = config;
  return keepsHistory(config) || (store !== ':memory:' && Boolean(store || mcpServers || mount || apis));
}

/** Each plugin's options, or `false` if it is not used. */
export function historyPlugins(config: HistoryKeys & Sources): Record<string, object | boolean> {
  const isOn = keepsHistory(config);
  return {
    [HOSTS]: isOn,
    [DISABLED]: canDisable(config),
    [HISTORY]: isOn && historyOptions(config),
    [CONSOLE]: config.console === true,
  };
}
