// The `add` command: tries a server or an API, and writes its entry into the config.
import { dirname } from 'node:path';
import {
  type CommandContext,
  type EditableConfig,
  type Inventory,
  shortPath,
  usageError,
} from 'flowforge-mcp';
import type { Json } from '../../json.js';
import { checkConfigEdits, editConfig, isCode } from '../edit/config.js';
import { type Edit, valueAt } from '../edit/values.js';
import { entriesOf, isDisabled, keepingPlugins, pluginNames, SECTIONS } from '../entries.js';
import { adviceToPaste } from '../paste.js';
import { type Saved, secretPlaceOf } from '../save-secrets.js';
import { HOSTS_FOLLOW, nextCommand, secretsNote } from '../wording.js';
import { type AddInput, entryOf } from './entry.js';
import { tryEntry } from './trial.js';

export async function add(ctx: CommandContext<AddInput>, inventory: Inventory): Promise<void> {
  const config = await ctx.config();
  const { file } = config;
  const { name } = ctx.input;
  const { section, entry } = entryOf(ctx.input, dirname(file));
  const kept = keepingPlugins(config);
  const editsFor = (value: Json): Edit[] => [...kept.edits, { path: [section, name], value }];
  await refuseTaken(config, name, inventory);
  if (!isCode(file)) await checkConfigEdits(file, editsFor(entry));
  const report = await tryEntry(config, { name, section, entry }, ctx.tell);
  if (report) ctx.print(report);

  const place = await secretPlaceOf(config, entry);
  let moved: Saved = { entry, names: [] };
  if (isCode(file)) {
    moved = await place.save(name, entry);
    ctx.print(adviceToPaste(file, editsFor(moved.entry)));
  } else {
    await editConfig(file, async (written) => {
      if (SECTIONS.some((one) => valueAt(written, [one, name]) !== undefined))
        throw usageError(`Another command has just added "${name}". Choose another name.`);
      // The variables come first, so that a host that is watching never finds them unset.
      moved = await place.save(name, entry);
      return editsFor(moved.entry);
    });
    ctx.audit({ server: name, config: file });
    ctx.print(`Added ${name} to ${shortPath(file)}.`);
  }
  const mistake = isCode(file) ? undefined : await config.mistake();
  const notes = [
    secretsNote(place.path, moved.names),
    kept.note,
    !report && `It asks for OAuth. Sign in with: ${nextCommand(config, 'login', name)}`,
    config.isLocked &&
      `The config has a lock. Accept the new tools with: ${nextCommand(config, 'lock', name)}`,
  ];
  for (const note of notes) if (note) ctx.print(note);
  if (mistake) ctx.tell(`A host cannot start with this config yet. ${mistake}`);
  else if (!isCode(file)) ctx.tell(HOSTS_FOLLOW);
}

async function refuseTaken(config: EditableConfig, name: string, inventory: Inventory): Promise<void> {
  const [, place] = (await entriesOf(config)).findLast(([key]) => key === name) ?? [];
  if (place) {
    const fix = isDisabled(place.entry)
      ? `It is disabled. Choose another name, or run: ${nextCommand(config, 'enable', name)}`
      : place.kind === 'own'
        ? `Choose another name, or first run: ${nextCommand(config, 'remove', name)}`
        : 'Choose another name, or first remove it there.';
    throw usageError(`The name "${name}" is already taken, in ${shortPath(place.file)}. ${fix}`);
  }
  if ((await pluginNames(inventory)).has(name))
    throw usageError(`The name "${name}" is already taken by a plugin. Choose another name.`);
}
