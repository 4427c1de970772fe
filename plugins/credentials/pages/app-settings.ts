// The settings with which four client apps reach a URL. A test keeps them the same as `connect` prints.
export const KEY_VARIABLE = 'FLOWFORGE_MCP_KEY';

export interface AppSettings {
  readonly title: string;
  readonly file: string;
  readonly text: string;
  /** The app prompts for the key, so the person sets no variable. */
  readonly asksForSecrets?: boolean;
}

export function settingsOf(host: string, url: string, hasKey: boolean): AppSettings[] {
  const name = host.match(/[\w-]+/g)?.join('-') ?? 'flowforge';
  const json = (settings: object) => JSON.stringify(settings, null, 2);
  const entry = (type: string | undefined, source: string) => ({
    [name]: {
      type,
      url,
      ...(hasKey && { headers: { Authorization: `Bearer \${${source}${KEY_VARIABLE}}` } }),
    },
  });
  const input = {
    type: 'promptString',
    id: KEY_VARIABLE,
    description: `The key or token for ${name}`,
    password: true,
  };
  const token = hasKey ? `\nbearer_token_env_var = "${KEY_VARIABLE}"` : '';
  return [
    {
      title: 'Claude Code',
      file: '.mcp.json in your project',
      text: json({ mcpServers: entry('http', '') }),
    },
    {
      title: 'Cursor',
      file: '.cursor/mcp.json in your project or your home folder',
      text: json({ mcpServers: entry(undefined, 'env:') }),
    },
    {
      title: 'VS Code',
      file: '.vscode/mcp.json in your workspace',
      text: json({ servers: entry('http', 'input:'), ...(hasKey && { inputs: [input] }) }),
      asksForSecrets: true,
    },
    {
      title: 'Codex',
      file: '~/.codex/config.toml',
      text: `[mcp_servers.${name}]\nurl = ${JSON.stringify(url)}${token}`,
    },
  ];
}
