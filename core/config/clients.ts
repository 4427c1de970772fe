// The settings format of each MCP client that `connect` knows.
/** A server that the client starts. */
export interface Local {
  readonly command: string;
  readonly args: readonly string[];
}

/** A server that the client reaches over HTTP. */
export interface Remote {
  readonly url: string;
  readonly credential?: Credential;
}

/** The environment variable that holds a secret. Without `header`, the secret is sent as a bearer token. */
export interface Credential {
  readonly variable: string;
  readonly header?: string;
}

export interface ClientFormat {
  /** The client's settings file, as the user is told of it. */
  readonly settings: string;
  /** The client prompts for the secret, so the user sets no variable. */
  readonly asksForSecrets?: boolean;
  local(name: string, server: Local): string;
  remote?(name: string, server: Remote): string;
}

export const CLIENTS: ReadonlyMap<string, ClientFormat> = new Map(
  Object.entries<ClientFormat>({
    'claude-code': {
      settings: '.mcp.json in your project',
      local: (name, server) => json({ mcpServers: { [name]: { type: 'stdio', ...server } } }),
      remote: (name, server) =>
        json({ mcpServers: { [name]: { type: 'http', ...withHeaders(server, '') } } }),
    },
    'claude-desktop': {
      settings: 'claude_desktop_config.json (Settings > Developer > Edit Config)',
      local: (name, server) => json({ mcpServers: { [name]: server } }),
    },
    cursor: {
      settings: '.cursor/mcp.json in your project or your home folder',
      local: (name, server) => json({ mcpServers: { [name]: { type: 'stdio', ...server } } }),
      remote: (name, server) => json({ mcpServers: { [name]: withHeaders(server, 'env:') } }),
    },
    vscode: {
      settings: '.vscode/mcp.json in your workspace',
      asksForSecrets: true,
      local: (name, server) => json({ servers: { [name]: { type: 'stdio', ...server } } }),
      remote: (name, server) =>
        json({
          servers: { [name]: { type: 'http', ...withHeaders(server, 'input:') } },
          inputs: server.credential && [
            {
              type: 'promptString',
              id: server.credential.variable,
              description: `The key or token for ${name}`,
              password: true,
            },
          ],
        }),
    },
    codex: {
      settings: '~/.codex/config.toml',
      local: (name, server) => toml(name, { ...server }),
      remote: (name, { url, credential }) =>
        credential?.header
          ? `${toml(name, { url })}\n\n${toml(`${name}.env_http_headers`, { [JSON.stringify(credential.header)]: credential.variable })}`
          : toml(name, { url, ...(credential && { bearer_token_env_var: credential.variable }) }),
    },
  }),
);

function withHeaders({ url, credential }: Remote, source: string): object {
  if (!credential) return { url };
  const reference = `\${${source}${credential.variable}}`;
  const { header } = credential;
  return { url, headers: header ? { [header]: reference } : { Authorization: `Bearer ${reference}` } };
}

function json(settings: object): string {
  return JSON.stringify(settings, null, 2);
}

// A JSON string, or an array of them, is also valid TOML.
function toml(table: string, values: Record<string, string | readonly string[]>): string {
  const pairs = Object.entries(values).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  return [`[mcp_servers.${table}]`, ...pairs].join('\n');
}

/** The host's name as a client's settings can have it. Clients put it into the names of tools. */
export function nameInClients(name: string): string {
  return name.match(/[\w-]+/g)?.join('-') ?? 'flowforge';
}
