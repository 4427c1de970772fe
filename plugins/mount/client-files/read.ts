// Finds the servers in a client's file, and works out which client and which project the file belongs to.
import { homedir } from 'node:os';
import { basename, dirname } from 'node:path';
import { fieldsOf, isJson, type Json } from '../json.js';
import { isToml, mistakeIn, parseFile } from './parse.js';

/** A client's own list of MCP servers. */
export interface ClientFile {
  readonly path: string;
  /** The folder that the client would have open. */
  readonly workspace: string;
  /** Only these clients read a key or a `$` differently from the rest. */
  readonly dialect?: 'codex' | 'gemini' | 'cline' | 'vscode';
  readonly servers: Readonly<Json>;
  /** All of the file, which may have settings for its servers outside their entries. */
  readonly content: Readonly<Json>;
  /** The client takes `${…}` for plain text. */
  readonly hasNoVariables?: boolean;
  /** Gives the text to use for a variable or a file in place of its value. `inside` is as in a config's `${…}`. */
  refer?(inside: string, value: string | undefined, variable?: string): string;
}

/** `project` is the workspace folder for a user-wide file, such as `~/.claude.json`, which belongs to no project. */
export async function readClientFile(path: string, project: string): Promise<ClientFile> {
  const content = await parseFile(path);
  const ofEditor = [fieldsOf(content.mcp).servers, content['mcp.servers'], content.servers];
  const roots = [...ofEditor, content.mcp_servers, content.mcpServers];
  if (!roots.some(isJson))
    throw mistakeIn(
      path,
      'mount-no-servers',
      'It has no "mcpServers", "servers" or "mcp_servers". Is it the right file?',
    );
  return {
    path,
    workspace: workspaceOf(path) ?? project,
    dialect: dialectOf(path, content) ?? (ofEditor.some(isJson) ? 'vscode' : undefined),
    servers: Object.fromEntries(roots.flatMap((root) => Object.entries(fieldsOf(root)))),
    content,
  };
}

/** `undefined` for a user-wide file. */
export function workspaceOf(path: string): string | undefined {
  const folder = dirname(path);
  if (basename(path) === '.claude.json') return undefined;
  if (!/^\.(vscode|vs|cursor|gemini|codex)$/.test(basename(folder))) return folder;
  return dirname(folder) === homedir() ? undefined : dirname(folder);
}

function dialectOf(path: string, content: Json): ClientFile['dialect'] {
  if (isToml(path)) return 'codex';
  if (/cline/i.test(basename(path))) return 'cline';
  const isGemini =
    basename(dirname(path)) === '.gemini' || (basename(path) === 'settings.json' && content.mcpServers);
  return isGemini ? 'gemini' : undefined;
}
