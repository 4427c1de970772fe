// Where each MCP client keeps its settings, and how it spells an entry.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { ClientFile } from '../../client-files/read.js';
import type { Json } from '../../json.js';

/** The environment variable that holds a secret. Without `header`, the secret is sent as a bearer token. */
export interface Credential {
  readonly variable: string;
  readonly header?: string;
}

export interface Client {
  /** Its settings file, as the user is told of it. */
  readonly settings: string;
  /** The default file, from the project's folder. Without one, the user-wide file is the default. */
  readonly projectFile?: string;
  userFile(): string;
  /** The key that holds the servers. */
  readonly root: string;
  readonly dialect?: ClientFile['dialect'];
  /** The `type` of an entry with a command. */
  readonly localType?: 'stdio';
  /** The entry for a URL. A client without it gets the bridge. */
  remote?(url: string, credential?: Credential): Json;
  /** It prompts for a secret that is listed in `inputs`, so the user sets no variable. */
  readonly asksForSecrets?: boolean;
  /** It takes `${…}` for plain text. */
  readonly hasNoVariables?: boolean;
  /** Its user-wide file has settings for each project. */
  readonly hasProjects?: boolean;
  /** The keys that pass these variables on to a command. A client without it passes on all that it has. */
  pass?(variables: readonly string[]): Json;
  /** The key that bounds a call, its unit, and its default. */
  readonly timeout?: { readonly key: string; readonly unitMs: number; readonly defaultMs: number };
}

const passAs =
  (source: string, fallback = '') =>
  (variables: readonly string[]) => ({
    env: Object.fromEntries(variables.map((name) => [name, `\${${source}${name}${fallback}}`])),
  });

export const CLIENTS: ReadonlyMap<string, Client> = new Map(
  Object.entries<Client>({
    'claude-code': {
      settings: '.mcp.json in your project',
      projectFile: '.mcp.json',
      userFile: () => join(process.env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json'),
      hasProjects: true,
      root: 'mcpServers',
      localType: 'stdio',
      remote: (url, credential) => ({ type: 'http', url, ...headers(credential, '') }),
    },
    'claude-desktop': {
      settings: 'claude_desktop_config.json (Settings > Developer > Edit Config)',
      userFile: () => join(claudeDesktopFolder(), 'claude_desktop_config.json'),
      root: 'mcpServers',
      hasNoVariables: true,
    },
    cursor: {
      settings: '.cursor/mcp.json in your project or your home folder',
      projectFile: '.cursor/mcp.json',
      userFile: () => join(homedir(), '.cursor', 'mcp.json'),
      root: 'mcpServers',
      localType: 'stdio',
      remote: (url, credential) => ({ url, ...headers(credential, 'env:') }),
      pass: passAs('env:'),
    },
    vscode: {
      settings: '.vscode/mcp.json in your workspace',
      projectFile: '.vscode/mcp.json',
      userFile: () => join(appSettingsFolder(), 'Code', 'User', 'mcp.json'),
      root: 'servers',
      dialect: 'vscode',
      localType: 'stdio',
      remote: (url, credential) => ({ type: 'http', url, ...headers(credential, 'input:') }),
      asksForSecrets: true,
    },
    codex: {
      settings: '~/.codex/config.toml',
      userFile: () => join(process.env.CODEX_HOME || join(homedir(), '.codex'), 'config.toml'),
      root: 'mcp_servers',
      dialect: 'codex',
      remote: (url, credential) =>
        credential?.header
          ? { url, env_http_headers: { [credential.header]: credential.variable } }
          : { url, ...(credential && { bearer_token_env_var: credential.variable }) },
      pass: (variables) => ({ env_vars: variables }),
      timeout: { key: 'tool_timeout_sec', unitMs: 1000, defaultMs: 60_000 },
    },
    gemini: {
      settings: '.gemini/settings.json in your project or your home folder',
      projectFile: '.gemini/settings.json',
      userFile: () => join(process.env.GEMINI_CLI_HOME || homedir(), '.gemini', 'settings.json'),
      root: 'mcpServers',
      dialect: 'gemini',
      remote: (url, credential) => ({ type: 'http', url, ...headers(credential, '') }),
      // Without a default, it leaves an unset variable as it is written.
      pass: passAs('', ':-'),
      timeout: { key: 'timeout', unitMs: 1, defaultMs: 600_000 },
    },
    windsurf: {
      settings: '~/.codeium/windsurf/mcp_config.json',
      userFile: () => join(homedir(), '.codeium', 'windsurf', 'mcp_config.json'),
      root: 'mcpServers',
      remote: (serverUrl, credential) => ({ serverUrl, ...headers(credential, 'env:') }),
      pass: passAs('env:'),
    },
    cline: {
      settings: '~/.cline/data/settings/cline_mcp_settings.json',
      userFile: () => process.env.CLINE_MCP_SETTINGS_PATH || join(clineFolder(), 'cline_mcp_settings.json'),
      root: 'mcpServers',
      dialect: 'cline',
      localType: 'stdio',
      remote: (url, credential) => ({ type: 'streamableHttp', url, ...headers(credential, 'env:') }),
      pass: passAs('env:'),
      timeout: { key: 'timeout', unitMs: 1000, defaultMs: 60_000 },
    },
  }),
);

function headers(credential: Credential | undefined, source: string): Json {
  if (!credential) return {};
  const reference = `\${${source}${credential.variable}}`;
  const { header } = credential;
  return { headers: header ? { [header]: reference } : { Authorization: `Bearer ${reference}` } };
}

/** Where Electron apps keep their settings. */
function appSettingsFolder(): string {
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support');
  if (process.platform === 'win32') return process.env.APPDATA || join(homedir(), 'AppData', 'Roaming');
  return process.env.XDG_CONFIG_HOME || join(homedir(), '.config');
}

/** Windows gives the app that was installed as an MSIX package its own copy of AppData. */
function claudeDesktopFolder(): string {
  const local = process.env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local');
  const packaged = join(local, 'Packages', 'Claude_pzs8sxrjxfjjc', 'LocalCache', 'Roaming', 'Claude');
  return process.platform === 'win32' && existsSync(packaged)
    ? packaged
    : join(appSettingsFolder(), 'Claude');
}

function clineFolder(): string {
  const { CLINE_DATA_DIR, CLINE_DIR } = process.env;
  return join(CLINE_DATA_DIR || join(CLINE_DIR || join(homedir(), '.cline'), 'data'), 'settings');
}
