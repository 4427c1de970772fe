import { basename, dirname, extname } from 'node:path';
import { StartupError } from 'flowforge-mcp';
import type { ParseError } from 'jsonc-parser';
import { fieldsOf, isJson, itemsOf, type Json } from '../json.js';
import { causeOf } from '../no-answer.js';
import { readText } from '../text-file.js';

/** A client's own list of MCP servers. */
export interface ClientFile {
  readonly path: string;
  /** The folder that the client would have open. */
  readonly workspace: string;
  /** Only these clients read a key or a `$` differently from the rest. */
  readonly dialect?: 'codex' | 'gemini' | 'cline';
  readonly servers: Readonly<Json>;
  /** Whether the file switches a server off from outside its entry. */
  excludes(name: string): boolean;
}

export async function readClientFile(path: string): Promise<ClientFile> {
  const mistake = (id: string, message: string) => new StartupError('config', `${path}: ${message}`, { id });
  let text: string;
  try {
    text = readText(path);
  } catch (error) {
    throw mistake(
      'mount-unreadable',
      `This file cannot be read (${causeOf(error)}). Check "mount" or --mount.`,
    );
  }
  const isToml = extname(path).toLowerCase() === '.toml';
  const { value, line } = await (isToml ? parseToml(text) : parseJsonc(text));
  // The parsers' messages quote the line, which may hold a key.
  if (line) throw mistake('mount-syntax', `Line ${line} is not valid ${isToml ? 'TOML' : 'JSON'}.`);

  const content = fieldsOf(value);
  const settings = fieldsOf(content.mcp);
  const roots = [
    settings.servers,
    content['mcp.servers'],
    content.servers,
    content.mcp_servers,
    content.mcpServers,
  ];
  if (!roots.some(isJson))
    throw mistake(
      'mount-no-servers',
      'It has no "mcpServers", "servers" or "mcp_servers". Is it the right file?',
    );
  const folder = dirname(path);
  return {
    path,
    workspace: /^\.(vscode|vs|cursor|gemini|codex)$/.test(basename(folder)) ? dirname(folder) : folder,
    dialect: isToml ? 'codex' : dialectOf(path, content),
    servers: Object.fromEntries(roots.flatMap((root) => Object.entries(fieldsOf(root)))),
    excludes: (name) =>
      [...itemsOf(settings.excluded), ...itemsOf(content.disabledMcpjsonServers)].includes(name) ||
      (Array.isArray(settings.allowed) && !settings.allowed.includes(name)),
  };
}

function dialectOf(path: string, content: Json): ClientFile['dialect'] {
  if (/cline/i.test(basename(path))) return 'cline';
  const isGemini =
    basename(dirname(path)) === '.gemini' || (basename(path) === 'settings.json' && content.mcpServers);
  return isGemini ? 'gemini' : undefined;
}

/** The value, or the first line with a mistake. */
type Parsed = Promise<{ value?: unknown; line?: number }>;

async function parseToml(text: string): Parsed {
  const { parse } = await import('smol-toml');
  try {
    return { value: parse(text) };
  } catch (error) {
    return { line: Object(error).line ?? 1 };
  }
}

async function parseJsonc(text: string): Parsed {
  const { parse } = await import('jsonc-parser');
  const errors: ParseError[] = [];
  try {
    const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    return errors[0] ? { line: text.slice(0, errors[0].offset).split('\n').length } : { value };
  } catch {
    // It nests deeper than the stack.
    return { line: 1 };
  }
}
