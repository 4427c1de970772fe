// The entries that start the Python servers through uvx, with every package pinned.
import { fileURLToPath } from 'node:url';

const here = (file: string) => fileURLToPath(new URL(file, import.meta.url));

export interface Entry {
  readonly command: string;
  readonly args: string[];
  readonly env?: Record<string, string>;
}

const uvx = (constraints: string, ...args: string[]): Entry => ({
  command: 'uvx',
  args: ['--constraints', here(constraints), ...args],
});

export const TIME: Entry = uvx('constraints.txt', 'mcp-server-time', '--local-timezone=UTC');

export const git = (repository: string): Entry =>
  uvx('constraints.txt', 'mcp-server-git', '--repository', repository);

/** On this version of Python's SDK. */
export const oldTime = (sdk: string): Entry =>
  uvx('constraints-old.txt', '--with', `mcp==${sdk}`, 'mcp-server-time', '--local-timezone=UTC');

export const shop = (...args: string[]): Entry => ({
  ...uvx('constraints.txt', '--from', 'fastmcp', 'python', here('server.py'), ...args),
  env: {
    FASTMCP_CHECK_FOR_UPDATES: 'off',
    FASTMCP_SHOW_SERVER_BANNER: 'false',
    FASTMCP_TELEMETRY_MODE: 'off',
  },
});
