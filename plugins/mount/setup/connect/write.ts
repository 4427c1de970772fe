// `connect --write`: puts the host's entry in a client's own file.
import { existsSync } from 'node:fs';
import { access, constants } from 'node:fs/promises';
import { type CommandContext, printable, type Serving } from 'flowforge-mcp';
import { readRestrictions } from '../../client-files/restrictions.js';
import { fieldsOf, itemsOf, type Json } from '../../json.js';
import { readText, updateFile } from '../edit/file.js';
import { EditError } from '../edit/tree.js';
import { valueAt } from '../edit/values.js';
import { pluginNames } from '../entries.js';
import { adviceOn, isBare, MOUNTED_TWICE } from './advice.js';
import { backUp } from './backup.js';
import { projectsOf } from './claude-projects.js';
import { entryOf, requireConfig } from './entry.js';
import { editsOf } from './entry-edits.js';
import { NO_MOVE, planMove } from './move.js';
import { reportOn } from './move-report.js';
import { hostWords, isOwn, isSwitchedOff, ownEntry, urlIn } from './own-entry.js';
import { saveMove } from './save-move.js';
import { editSettings, serversAsSpelled, settingsOf, type Target } from './settings.js';
import type { Input, Services } from './types.js';
import { WrittenUrl } from './written-urls.js';

/** The client's file is written last, so a command that is killed leaves each server in it, in the config, or in both. */
export async function write(
  ctx: CommandContext<Input>,
  usual: Target,
  given: Serving,
  { inventory, store }: Services,
): Promise<void> {
  const target = targetOf(usual, ctx.input, given);
  const { client, path, name } = target;
  const notes: string[] = [];
  if (target !== usual)
    notes.push(
      `There is no ${client.projectFile} here, so the user-wide file is used. To change its entry later, add --user.`,
    );
  const destination = ctx.input.move && { config: await ctx.config(), taken: await pluginNames(inventory) };
  let [host, move, backup] = [given, NO_MOVE, ''];
  let entry: Json = {};
  const writtenUrl = new WrittenUrl(store.user, path, name);
  const isChanged = await updateFile(path, async (text) => {
    const file = settingsOf(target, text ?? '');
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
      const servers = await serversAsSpelled(client, text);
      move = await planMove({ ...file, servers }, host, own, destination, projects);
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
    const edited = () => editSettings(client, text ?? '', editsOf(target, file, had, host, move));
    // Whatever can refuse the client's file does so before the config changes.
    if (edited() !== text && !isNew) await access(path, constants.W_OK);
    const before = { listed: file.servers, hadDefaults: had !== undefined && isBare(given) };
    if (destination) notes.push(...(await saveMove(move, destination.config, before, ctx.print)));
    if (move.leaving.length > 0) host = await ctx.serving();
    const after = edited();
    entry = fieldsOf(settingsOf(target, after).servers[name]);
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

/** `--move` takes the client's servers from its user-wide file, if the project has no file and none was chosen. */
function targetOf(usual: Target, { move, file }: Input, host: Serving): Target {
  const userWide = { ...usual, path: usual.client.userFile() };
  if (!move || file !== undefined || existsSync(usual.path)) return usual;
  try {
    const { servers } = settingsOf(userWide, readText(userWide.path) ?? '');
    const entry = valueAt(servers, [usual.name]);
    const isFree = entry === undefined || isOwn(fieldsOf(entry), host, undefined);
    return isFree && Object.keys(servers).length > 0 ? userWide : usual;
  } catch {
    // A file that was not asked for does not stop the command.
    return usual;
  }
}
