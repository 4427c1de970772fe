// Expands the variables in a client's file, such as `${env:TOKEN}` and `${workspaceFolder}`.
import { homedir } from 'node:os';
import { basename, resolve, sep } from 'node:path';
import { escapePlaceholders, readTextFile } from 'flowforge-mcp';
import { causeOf } from '../no-answer.js';
import type { ClientFile } from './read.js';

const BRACED = /\$\{([^{}]*)\}/g;
// Only in Gemini's file is `$NAME` a variable. Elsewhere it may be part of a password or a shell script.
const BRACED_OR_BARE = /\$\{([^{}]*)\}|\$([A-Za-z_]\w*)/g;
const VARIABLE = /^(?:env:)?([A-Za-z_]\w*)(?::-(.*))?$/s;

/**
 * A placeholder for a value that is missing or invalid. It makes the entry unusable, unless the config overrides it.
 */
export class Unresolved extends Error {}

/** The text with its variables filled in. A `${…}` that no client knows, such as a shell's, stays as it is. */
export function expand(text: string, file: ClientFile): string | Unresolved {
  if (file.dialect === 'codex' || file.hasNoVariables) return text;
  let missing: Unresolved | undefined;
  const expanded = text.replace(
    file.dialect === 'gemini' ? BRACED_OR_BARE : BRACED,
    (whole, braced, bare) => {
      const value = lookUp(braced ?? bare, file);
      if (value === undefined) return whole;
      // A variable's value is plain text, even if it looks like a caller's placeholder.
      if (typeof value === 'string') return escapePlaceholders(value);
      missing ??= value;
      return whole;
    },
  );
  return missing ?? expanded;
}

export function variable(name: string, { refer }: ClientFile): string | Unresolved {
  const value = refer?.(name, process.env[name], name) ?? process.env[name];
  return typeof value === 'string'
    ? value
    : new Unresolved(`the variable ${name} is not set. Set it in the environment`);
}

/** A variable that need not be set. */
export function optionalVariable(name: string, { refer }: ClientFile): string | undefined {
  return refer?.(`${name}:-`, process.env[name] ?? '', name) ?? process.env[name];
}

function lookUp(reference: string, file: ClientFile): string | Unresolved | undefined {
  const { workspace, refer = (_, value = '') => value } = file;
  const builtIn = new Map([
    ['workspaceFolder', workspace],
    ['workspaceRoot', workspace],
    ['workspaceFolderBasename', basename(workspace)],
    ['userHome', homedir()],
    ['pathSeparator', sep],
    ['/', sep],
  ]).get(reference);
  if (builtIn !== undefined) return builtIn;
  const [, name, fallback] = VARIABLE.exec(reference) ?? [];
  if (name && fallback === undefined) return variable(name, file);
  if (name) return refer(`${name}:-${fallback}`, process.env[name] || fallback, name);
  if (reference.startsWith('file:')) {
    const path = resolve(workspace, withHome(reference.slice(5)));
    const content = contentOf(path);
    return content instanceof Unresolved ? content : refer(`file:${path}`, content);
  }
  if (!/^(user|caller):/.test(reference) && /^(users?|callers?):[a-z_]/i.test(reference))
    return new Unresolved(`a placeholder is misspelt. Write \${user:NAME} or \${caller:CLAIM}`);
  if (!/^(input|command|config|workspaceFolder):/.test(reference)) return undefined;
  return new Unresolved(
    `only the editor can fill in \${${reference}}. Use \${env:NAME} there, or give the value under mcpServers in the config`,
  );
}

export function withHome(path: string): string {
  return path.replace(/^~(?=[\\/]|$)/, () => homedir());
}

function contentOf(path: string): string | Unresolved {
  try {
    return readTextFile(path).trim();
  } catch (error) {
    return new Unresolved(`the file ${path} cannot be read (${causeOf(error)})`);
  }
}
