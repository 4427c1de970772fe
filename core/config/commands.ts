// The commands that exist under every config: the host's own, and those of built-in plugins.
import { KEYS, methodsOf } from './auth.js';
import { CONSOLE, canDisable, DISABLED, HISTORY, HOSTS, historyOptions, keepsHistory } from './history.js';
import { BLOCKS, keyOptions } from './identity.js';
import type { Config } from './schema.js';
import { mountedFiles } from './shorthand.js';

export const HOST_COMMANDS: readonly string[] = ['serve', 'check', 'list', 'call', 'lock', 'login', 'help'];

const SETUP = 'flowforge-mcp/mount/setup';
export const BRIDGE = 'flowforge-mcp/mount/bridge';

/** The commands that have no use for `--config`. */
export const IGNORE_CONFIG: readonly string[] = ['init', 'bridge'];

/** The headings of `--help`, with the first word of each command under them. */
export const COMMAND_GROUPS: Readonly<Record<string, readonly string[]>> = {
  'Set up': ['add', 'remove', 'connect', 'login'],
  'Serve and try': ['serve', 'list', 'call', 'console', 'bridge'],
  'Write and check plugins': ['init', 'new', 'check', 'lock'],
  'Manage running hosts': ['status', 'reload', 'disable', 'enable', 'disabled'],
  'Control access': ['keys', 'block', 'unblock', 'blocks', 'approvals'],
  'Review calls': ['history', 'usage', 'plan'],
  Help: ['help'],
};

export interface BuiltInCommands {
  /** The plugin, which is also its instance's name. */
  readonly use: string;
  /** The first word of each of its commands. */
  readonly words: readonly string[];
  /** The plugin's options while one of them runs, whether or not the config uses the plugin. */
  options(config: Config): object;
  /** The other plugins of this list whose exports its commands inject. */
  readonly needs?: readonly string[];
  /** Whether its commands need only the store, and so run even if the rest of the config is wrong. */
  readonly needsOnlyStore?: boolean;
  /** Whether it is loaded with the defaults, whatever config and `.env` the folder has. `ctx.serving` still reads them. */
  readonly usesDefaults?: boolean;
}

export const BUILT_IN_COMMANDS: readonly BuiltInCommands[] = [
  {
    use: SETUP,
    words: ['add', 'remove', 'connect'],
    options: (config) => ({
      file: config.file,
      disabled: Object.fromEntries(
        Object.entries(config.mcpServers ?? {}).map(([name, { disabled }]) => [name, disabled]),
      ),
      mounted: mountedFiles(config),
    }),
  },
  { use: KEYS, words: ['keys'], options: keyOptions },
  {
    use: BLOCKS,
    words: ['block', 'unblock', 'blocks'],
    options: ({ auth }) => ({ isUsed: methodsOf(auth).length > 0 }),
  },
  // Without the policies, so that a mistake in one cannot stop the command.
  { use: 'flowforge-mcp/policy', words: ['approvals'], options: ({ approvals }) => ({ approvals }) },
  {
    use: HISTORY,
    words: ['history', 'usage', 'plan'],
    options: (config) => ({ ...historyOptions(config), isOn: keepsHistory(config) }),
    needs: [HOSTS],
  },
  { use: HOSTS, words: ['status', 'reload'], options: () => ({}), needsOnlyStore: true },
  {
    use: DISABLED,
    words: ['disable', 'enable', 'disabled'],
    options: (config) => ({ isUsed: canDisable(config), hasConfig: config.file !== undefined }),
    needs: [SETUP],
  },
  { use: CONSOLE, words: ['console'], options: () => ({}), needs: [HISTORY, HOSTS, DISABLED] },
  { use: BRIDGE, words: ['bridge'], options: () => ({}), usesDefaults: true },
  { use: 'flowforge-mcp/scaffold', words: ['init', 'new'], options: () => ({}), usesDefaults: true },
];
