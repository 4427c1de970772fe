// Moves an entry's secrets into the `.env` beside the config, and keeps that file out of git.
import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseEnvFile, readTextFile, usageError } from 'flowforge-mcp';
import type { Json } from '../json.js';
import { readText, updateFile } from './edit/file.js';
import { EditError, lineBreakOf } from './edit/tree.js';
import { withoutSecrets } from './secrets.js';

export interface Moved {
  /** With `${NAME}` for each secret. */
  readonly entry: Json;
  /** The variables that hold them. */
  readonly variables: Readonly<Record<string, string>>;
}

export const envFileOf = (config: string): string => join(dirname(config), '.env');

const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory();

/** What the `.env` beside a config holds. One that cannot be read holds nothing, and fails when it is to be changed. */
export function savedVariables(config: string): Record<string, string> {
  try {
    return parseEnvFile(readTextFile(envFileOf(config)));
  } catch {
    return {};
  }
}

/** What `moveSecrets` would do. It writes nothing. */
export async function planSecrets(config: string, server: string, given: Json): Promise<Moved> {
  const saved = savedVariables(config);
  const mentioned = new Set(`${readText(config)} ${JSON.stringify(given)}`.match(/(?<=\$\{|env[:.])\w+/g));
  const variables: Record<string, string> = {};
  const entry = await withoutSecrets(server, given, (wanted, secret) => {
    const isFree = (name: string) => {
      const values = [variables[name], saved[name], process.env[name]].filter((one) => one !== undefined);
      // Another entry may be waiting for a variable of this name, and must not get this secret.
      return values.length > 0 ? values.every((one) => one === secret) : !mentioned.has(name);
    };
    let name = Object.keys(variables).find((one) => variables[one] === secret) ?? wanted;
    for (let count = 2; !isFree(name); count++) name = `${wanted}_${count}`;
    variables[name] = secret;
    return name;
  });
  return { entry, variables };
}

/** Takes the secrets out of an entry, which is given as a config would have it. No variable's value is ever changed. */
export async function moveSecrets(config: string, server: string, given: Json): Promise<Moved> {
  let moved = await planSecrets(config, server, given);
  if (Object.keys(moved.variables).length === 0) return moved;
  if (isFolder(envFileOf(config)))
    throw usageError(
      `${envFileOf(config)} is a folder, so it cannot hold secrets. Rename it, or write \${NAME} for each secret.`,
    );
  const change = async (text = '') => {
    // Again, now that no other command can take a name.
    moved = await planSecrets(config, server, given);
    const saved = savedVariables(config);
    const added = Object.entries(moved.variables).filter(([name]) => !Object.hasOwn(saved, name));
    const result = added.reduce((before, [name, value]) => withVariable(before, name, value), text);
    await ignoreInGit(dirname(config));
    return result;
  };
  await updateFile(envFileOf(config), change, 0o600);
  return moved;
}

/** It uses the first quoting that reads back as the same value, and changes no other. */
function withVariable(text: string, name: string, value: string): string {
  const expected = JSON.stringify({ ...parseEnvFile(text), [name]: value });
  const bare = /^[\w@%+=:,./-]+$/.test(value) ? [value] : [];
  const result = [...bare, `'${value}'`, `"${value.replaceAll('"', '\\"')}"`, `\`${value}\``]
    .map((spelling) => withLine(text, `${name}=${spelling}`))
    .find((one) => JSON.stringify(parseEnvFile(one)) === expected);
  if (result) return result;
  throw new EditError(`cannot hold the value of ${name}. Put it in a file, and write \${file:PATH} for it.`);
}

function withLine(text: string, line: string): string {
  const end = lineBreakOf(text);
  return `${text}${/[^\n]$/.test(text) ? end : ''}${line}${end}`;
}

/** Adds a name or a glob to the folder's `.gitignore`, if git would otherwise offer such a file for a commit. */
export async function ignoreInGit(folder: string, pattern = '.env'): Promise<void> {
  const git = (...args: string[]) =>
    spawnSync('git', ['-c', 'core.fsmonitor=', ...args, '--', pattern], { cwd: folder, stdio: 'ignore' })
      .status === 0;
  const file = join(folder, '.gitignore');
  if (isInRepository(folder)) {
    if (pattern === '.env' && git('ls-files', '--error-unmatch'))
      throw new EditError('is tracked by git, so a secret would be committed. Run: git rm --cached .env');
    if (git('check-ignore', '--no-index')) return;
  } else if (!existsSync(file)) return;
  await updateFile(file, (text = '') => {
    const rules = text.split(/\r?\n/).map((line) => line.replace(/(?<=^!?)\/|\*$/g, ''));
    return rules.lastIndexOf(pattern) > rules.lastIndexOf(`!${pattern}`) ? text : withLine(text, pattern);
  });
}

function isInRepository(folder: string): boolean {
  return existsSync(join(folder, '.git')) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}
