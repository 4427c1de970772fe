// Moves an entry's secrets into the `.env` beside the config.
import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseEnvFile, readTextFile, usageError } from 'flowforge-mcp';
import type { Json } from '../json.js';
import { readText, updateFile } from './edit/file.js';
import { EditError, withLine } from './edit/tree.js';
import { ignoreInGit } from './git-ignore.js';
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
async function planSecrets(config: string, server: string, given: Json): Promise<Moved> {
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
    await ignoreInGit(dirname(config), '.env');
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
