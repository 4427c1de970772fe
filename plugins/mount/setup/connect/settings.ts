// Reads and edits the text of a client's settings, in that client's format.
import { parseJsonc } from '../../client-files/parse.js';
import { type ClientFile, workspaceOf } from '../../client-files/read.js';
import { fieldsOf, isJson, type Json } from '../../json.js';
import { withoutBom } from '../edit/checked.js';
import { fold } from '../edit/fold.js';
import { editText, parseText } from '../edit/text.js';
import { editToml, parseToml } from '../edit/toml.js';
import { EditError } from '../edit/tree.js';
import type { Edit } from '../edit/values.js';
import type { Client } from './clients.js';

/** Where the entry goes. */
export interface Target {
  readonly client: Client;
  readonly path: string;
  readonly name: string;
}

/** A client's file, as `connect` reads it. */
export interface Settings extends ClientFile {
  /** It belongs to no project, so `workspace` is only the working folder. */
  readonly isUserWide: boolean;
}

export function settingsOf({ client, path }: Target, text: string): Settings {
  const content = client.dialect === 'codex' ? parseToml(text) : parseText(text, 'json');
  if (!isJson(content)) throw new EditError('holds no object of settings. Is it the right file?');
  const servers = content[client.root] ?? {};
  if (!isJson(servers)) throw new EditError(`has a "${client.root}" that is not an object. Correct it.`);
  const workspace = path === client.userFile() ? undefined : workspaceOf(path);
  return {
    path,
    content,
    servers,
    dialect: client.dialect,
    workspace: workspace ?? process.cwd(),
    isUserWide: workspace === undefined,
    hasNoVariables: client.hasNoVariables,
  };
}

/** By the mount's own parser, which keeps the spelling of a number in `args`, such as 1.10. */
export async function serversAsSpelled({ dialect, root }: Client, text: string): Promise<Json> {
  const content =
    dialect === 'codex' ? parseToml(text) : (await parseJsonc(fold(withoutBom(text), [root]).text)).value;
  return fieldsOf(fieldsOf(content)[root]);
}

export function editSettings({ dialect }: Client, text: string, edits: readonly Edit[]): string {
  return dialect === 'codex' ? editToml(text, edits) : editText(text, 'json', edits);
}
