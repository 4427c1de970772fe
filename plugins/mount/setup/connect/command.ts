// The `connect` command: prints the entry that an MCP client's settings need, or writes it there.
import { resolve } from 'node:path';
import { type CommandContext, didYouMean, usageError } from 'flowforge-mcp';
import { isToml } from '../../client-files/parse.js';
import { adviceOn, MOUNTED_TWICE } from './advice.js';
import { CLIENTS, type Client } from './clients.js';
import { entryOf, nameOf, requireConfig, settingsText } from './entry.js';
import type { Input, Services } from './types.js';

/** Advice goes to stderr, so a printed entry can be saved as it is. */
export async function connect(ctx: CommandContext<Input>, services: Services): Promise<void> {
  const { input, print, tell } = ctx;
  const client = clientNamed(input.client);
  const path = fileOf(client, input);
  if (input.name !== undefined && !/^[\w-]+$/.test(input.name))
    throw usageError('--name takes letters, digits, hyphens and underscores.');
  if (input.move && !input.write) throw usageError("--move edits the client's file, so add --write.");
  const host = await ctx.serving();
  const name = input.name ?? nameOf(host);
  if (input.write) return (await import('./write.js')).write(ctx, { client, path, name }, host, services);
  requireConfig(host);
  print(settingsText(client, host, name));
  const notes = [
    `Add this to ${input.user || input.file ? path : client.settings}.`,
    ...adviceOn(client, host, entryOf(client, host)),
    ...(host.sources.mount.length > 0 ? [MOUNTED_TWICE] : []),
    'With --write, this command edits that file for you.',
  ];
  tell(notes.join('\n'));
}

function clientNamed(name: string): Client {
  const client = CLIENTS.get(name);
  if (client) return client;
  const names = [...CLIENTS.keys()];
  throw usageError(
    `There is no client "${name}".${didYouMean(name, names)} Choose from: ${names.join(', ')}.`,
  );
}

function fileOf(client: Client, { user, file, client: name }: Input): string {
  if (user && file !== undefined) throw usageError('Give either --user or --file.');
  const path = resolve(file ?? (user ? undefined : client.projectFile) ?? client.userFile());
  const format = client.dialect === 'codex' ? 'TOML' : 'JSON';
  if (isToml(path) !== (format === 'TOML'))
    throw usageError(`${name} keeps its settings in a ${format} file. Check --file.`);
  return path;
}
