// `connect --write`: puts the host's entry in a client's own file.
import { access, constants } from 'node:fs/promises';
import { type CommandContext, printable, type Serving } from 'flowforge-mcp';
import { parseJsonc } from '../../client-files/parse.js';
import { workspaceOf } from '../../client-files/read.js';
import { readRestrictions } from '../../client-files/restrictions.js';
import { flagOf } from '../../client-files/values.js';
import { fieldsOf, isJson, itemsOf, type Json } from '../../json.js';
import { readText, updateFile } from '../edit/file.js';
import { fold } from '../edit/fold.js';
import { type Edit, editText, parseText, valueAt } from '../edit/text.js';
import { EditError } from '../edit/tree.js';
import { pluginNames } from '../entries.js';
import { quoted } from '../wording.js';
import { adviceOn, isBare, MOUNTED_TWICE } from './advice.js';
import { backUp } from './backup.js';
import { projectsOf } from './claude-projects.js';
import type { Client } from './clients.js';
import { entryOf, inputOf, requireConfig } from './entry.js';
import { type Move, NO_MOVE, planMove } from './move.js';
import { reportOn } from './move-report.js';
import { configIn, entryEdits, hostWords, isOwn, type OwnEntry, urlIn } from './own-entry.js';
import type { Settings } from './portable.js';
import { saveMove } from './save-move.js';
import { editToml, parseToml } from './toml.js';
import type { Input, Services } from './types.js';
import { WrittenUrl } from './written-urls.js';

/** Where the entry goes. */
export interface Target {
  readonly client: Client;
  readonly path: string;
  readonly name: string;
}

/** The client's file is written last, so a command that is killed leaves each server in it, in the config, or in both. */
export async function write(
  ctx: CommandContext<Input>,
  target: Target,
  given: Serving,
  { inventory, store }: Services,
): Promise<void> {
  const { client, path, name } = target;
  const notes: string[] = [];
  const destination = ctx.input.move && { config: await ctx.config(), taken: await pluginNames(inventory) };
  let [host, move, backup] = [given, NO_MOVE, ''];
  let entry: Json = {};
  const writtenUrl = new WrittenUrl(store.user, path, name);
  const isChanged = await updateFile(path, async (text) => {
    const file = clientFile(target, text ?? '');
    const isNew = text === undefined;
    const hasUrl = urlIn(fieldsOf(valueAt(file.servers, [name])), host) !== undefined;
    const lastUrl = hasUrl ? await writtenUrl.get(host.configFile) : undefined;
    const own = { name, isOwn: (entry: Json) => isOwn(entry, host, lastUrl) };
    const projects = destination ? projectsOf(client, file) : undefined;
    if (projects?.local.length)
      notes.push(
        `Not moved, as they are under "projects" in ${client.userFile()}: ${projects.local.join(', ')}. To move one, add it again with: claude mcp add --scope project`,
      );
    if (destination && projects && !isNew) {
      const spelt = client.dialect === 'codex' ? file.content : await spelledOut(text, client.root);
      move = await planMove(
        { ...file, servers: fieldsOf(spelt[client.root]) },
        host,
        own,
        destination,
        projects,
      );
    }
    if (move.leaving.length === 0) requireConfig(host);
    const had = move.leaving.includes(name) ? undefined : ownEntry(file, own, host);
    const isOffHere = !file.isUserWide && projects?.off.includes(name);
    if ((await readRestrictions(file))(name).isOff || isSwitchedOff(had) || isOffHere) {
      const problem = `The client's settings switch "${name}" off`;
      if (move.leaving.length > 0)
        throw new EditError(
          `was not changed. ${problem}, so it would lose the moved servers. Switch it on first.`,
        );
      notes.push(`${problem}. Switch it on there.`);
    }
    const edited = () => {
      const edits = editsOf(target, file, had, host, move);
      return client.dialect === 'codex' ? editToml(text ?? '', edits) : editText(text ?? '', 'json', edits);
    };
    // Whatever can refuse the client's file does so before the config changes.
    if (edited() !== text && !isNew) await access(path, constants.W_OK);
    const before = { listed: file.servers, hadDefaults: had !== undefined && isBare(given) };
    if (destination) notes.push(...(await saveMove(move, destination.config, before, ctx.print)));
    if (move.leaving.length > 0) host = await ctx.serving();
    const after = edited();
    entry = fieldsOf(clientFile(target, after).servers[name]);
    const words = itemsOf(entryOf(client, host).args);
    const lost = (had && hostWords(had, host))?.filter((word) => /^--/.test(word) && !words.includes(word));
    if (lost?.length) notes.push(`The entry no longer has ${lost.join(', ')}.`);
    if (text !== undefined && after !== text) backup = await backUp(path, text);
    if (readText(path) !== text)
      throw new EditError('was changed by another program meanwhile. Run this again.');
    return after;
  });
  const url = urlIn(entryOf(client, host), host);
  if (url) await writtenUrl.set(url, host.configFile);
  const isServedTwice = !ctx.input.move && host.sources.mount.includes(path);
  const lines = [
    isChanged ? `Wrote "${name}" to ${path}.` : `"${name}" in ${path} is up to date.`,
    ...(backup ? [`The file as it was is in ${backup}. It has any secrets that were in it.`] : []),
    ...(ctx.input.move ? reportOn(move, host, client) : []),
  ];
  ctx.print(lines.map(printable).join('\n'));
  notes.push(...adviceOn(client, host, entry), ...(isServedTwice ? [`${MOUNTED_TWICE} Or add --move.`] : []));
  if (isChanged) notes.push('Restart the client, or reload its MCP servers.');
  ctx.tell(notes.map(printable).join('\n'));
}

function clientFile({ client, path }: Target, text: string): Settings {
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

/** The mount's own parser keeps the spelling of a number in `args`, such as 1.10. */
async function spelledOut(text: string, key: string): Promise<Json> {
  return fieldsOf((await parseJsonc(fold(text.replace(/^\ufeff/, ''), [key]).text)).value);
}

function ownEntry({ servers }: Settings, { name, isOwn }: OwnEntry, host: Serving): Json | undefined {
  const entry = valueAt(servers, [name]);
  if (entry === undefined || (isJson(entry) && isOwn(entry))) return entry;
  const config = configIn(fieldsOf(entry), host);
  const fix = config ? `To update that one, add: --config ${quoted(config)}\nOtherwise remove` : 'Remove';
  throw new EditError(
    `has an entry "${name}" that is not this host. ${fix} or rename it, or give this one another name with --name.`,
  );
}

function isSwitchedOff({ disabled, enabled }: Json = {}): boolean {
  return flagOf(disabled) === true || flagOf(enabled) === false;
}

function editsOf(
  { client, name }: Target,
  file: Settings,
  had: Json | undefined,
  host: Serving,
  move: Move,
): Edit[] {
  const own = entryOf(client, host);
  // The client now starts the host in the servers' place, so the host needs their variables and their time.
  const passed = host.transport === 'stdio' && move.variables.length > 0 ? client.pass?.(move.variables) : {};
  const wanted: Json = { ...own, ...passed };
  if (passed?.env) wanted.env = { ...fieldsOf(own.env), ...passed.env };
  const { key = '', unitMs = 1, defaultMs = Infinity } = client.timeout ?? {};
  if (move.timeoutMs > (Number(had?.[key]) * unitMs || defaultMs))
    wanted[key] = Math.ceil(move.timeoutMs / unitMs);

  const input = inputOf(client, host, name);
  const inputs = itemsOf(file.content.inputs);
  const lacksInput = input && !inputs.some((one) => fieldsOf(one).id === input.id);
  const removal = (server: string) => ({ path: [client.root, server] });
  return [
    ...move.leaving.filter((server) => server === name).map(removal),
    // Added before the others go, so that it takes on their indentation.
    ...entryEdits([client.root, name], had, wanted, client.dialect === 'codex'),
    ...move.leaving.filter((server) => server !== name).map(removal),
    ...(lacksInput ? [{ path: ['inputs', inputs.length], value: input }] : []),
  ];
}
