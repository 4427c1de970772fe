// Chooses where an entry's secrets are kept: in `.env`, or in files if a server is given all of `.env`.
import { dirname, join } from 'node:path';
import { type EditableConfig, usageError } from 'flowforge-mcp';
import { fieldsOf, type Json } from '../json.js';
import { readText, updateFile } from './edit/file.js';
import { entriesOf } from './entries.js';
import { envFileOf, moveSecrets } from './env-file.js';
import { withoutSecrets } from './secrets.js';

const FOLDER = '.flowforge-secrets';

export interface Saved {
  /** With a placeholder for each secret. */
  readonly entry: Json;
  /** The variables, or the files, that hold them. */
  readonly names: readonly string[];
}

export interface SecretPlace {
  readonly path: string;
  save(server: string, entry: Json): Promise<Saved>;
}

/** `others` are the entries of servers that the config lacks, and that may run beside it. */
export async function secretPlaceOf(config: EditableConfig, ...others: unknown[]): Promise<SecretPlace> {
  const { file } = config;
  const servers = [...(await entriesOf(config)).map(([, { entry }]) => entry), ...others];
  if (!servers.some(readsEnvFile))
    return {
      path: envFileOf(file),
      async save(server, given) {
        const { entry, variables } = await moveSecrets(file, server, given);
        return { entry, names: Object.keys(variables) };
      },
    };
  const path = join(dirname(file), FOLDER);
  return { path, save: (server, given) => saveInFiles(path, server, given) };
}

/** By `envFile`, or as in `docker run --env-file .env`. Its folder may depend on variables, so any `.env` counts. */
function readsEnvFile(server: unknown): boolean {
  const { envFile, args } = fieldsOf(server);
  return [envFile, args].flat().some((word) => /(^|[\\/=\s])\.env($|\s)/.test(String(word)));
}

/** No file's text is ever changed. */
async function saveInFiles(folder: string, server: string, given: Json): Promise<Saved> {
  const files = new Map<string, string>();
  const entry = await withoutSecrets(server, given, (wanted, secret) => {
    if (/\r|\s$/.test(secret))
      throw usageError(
        `A secret of "${server}" has white space that \${file:PATH} would drop. Write \${NAME} for it.`,
      );
    const isFree = (name: string) => (files.get(name) ?? readText(join(folder, name)) ?? secret) === secret;
    let name = wanted;
    for (let count = 2; !isFree(name); count++) name = `${wanted}_${count}`;
    files.set(name, secret);
    return `file:${FOLDER}/${name}`;
  });
  if (files.size > 0) await updateFile(join(folder, '.gitignore'), (text = '*\n') => text);
  for (const [name, secret] of files) {
    const once = (text = secret) => {
      if (text === secret) return text;
      throw usageError(`Another command has just written ${join(folder, name)}. Run this again.`);
    };
    await updateFile(join(folder, name), once, 0o600);
  }
  return { entry, names: [...files.keys()] };
}
