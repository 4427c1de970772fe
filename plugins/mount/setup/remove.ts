// The `remove` command: takes a server or an API out of the config.
import {
  type CommandContext,
  didYouMean,
  type EditableConfig,
  printable,
  shortPath,
  usageError,
} from 'flowforge-mcp';
import { fieldsOf, type Json } from '../json.js';
import { isAuthorization } from '../personal.js';
import { checkConfigEdits, editConfig, isCode } from './edit/config.js';
import { type Edit, valueAt } from './edit/values.js';
import { entriesOf, type Place } from './entries.js';
import { envFileOf, savedVariables } from './env-file.js';
import { adviceToPaste, notChanged } from './paste.js';
import { secretPlaceOf } from './save-secrets.js';
import { HOSTS_FOLLOW, nextCommand } from './wording.js';

export async function remove(ctx: CommandContext<{ name: string }>): Promise<void> {
  const config = await ctx.config();
  const { file } = config;
  const { name } = ctx.input;
  const places = await placesOf(config, name);
  const { section } = places.at(-1) as Place;
  const path = [section, name];
  const print = (text: string) => ctx.print(printable(text));
  // Another config or a client may use that file too, so it is not edited.
  const other = places.findLast((place) => place.kind !== 'own' && place.section === section);
  if (other && section === 'apis')
    throw usageError(
      `"${name}" comes from ${shortPath(other.file)}. To remove it there, run: ${nextCommand(other, 'remove', name)}`,
    );
  const edits: Edit[] = [other ? { path: [...path, 'disabled'], value: true } : { path }];

  if (isCode(file)) {
    if (other) ctx.print(adviceToPaste(file, edits));
    else
      print(
        `${notChanged(file)} Delete the key "${name}" from its ${section}, and keep ${section} even if it is then empty.`,
      );
    return;
  }
  await checkConfigEdits(file, edits);
  const secrets = await secretPlaceOf(config);
  let removed: Json = {};
  await editConfig(file, async (written) => {
    // A secret that was written in the entry itself may have no other copy.
    if (!other) removed = (await secrets.save(name, fieldsOf(valueAt(written, path)))).entry;
    return edits;
  });
  ctx.audit({ server: name, config: file });
  if (other)
    print(
      `${name} comes from ${shortPath(other.file)}, which was not changed. It now has "disabled: true" in ${shortPath(file)}.`,
    );
  else
    for (const line of [`Removed ${name} from ${shortPath(file)}.`, ...leftOver(config, name, removed)])
      print(line);
  const mistake = await config.mistake();
  ctx.tell(mistake ? `A host cannot start with this config yet. ${mistake}` : HOSTS_FOLLOW);
}

/** At least one. */
async function placesOf(config: EditableConfig, name: string): Promise<Place[]> {
  if (config.layers.length === 0)
    throw usageError(`There is no config at ${config.file} to remove "${name}" from.`);
  const entries = await entriesOf(config);
  const places = entries.flatMap(([key, place]) => (key === name ? place : []));
  if (places.length > 0) return places;
  const names = [...new Set(entries.map(([key]) => key))];
  const choices = names.length > 0 ? ` Choose from: ${names.join(', ')}.` : '';
  throw usageError(
    `${shortPath(config.file)} has no server or API "${name}".${didYouMean(name, names)}${choices}`,
  );
}

function leftOver(config: EditableConfig, name: string, entry: Json): string[] {
  const used = new Set(JSON.stringify(entry).match(/(?<=\$\{|\$\{env:)\w+/g));
  const variables = Object.keys(savedVariables(config.file)).filter((one) => used.has(one));
  const files = new Set(JSON.stringify(entry).match(/(?<=\$\{file:)[^${}]+(?=\})/g));
  const mentions = (value: unknown) =>
    [`"${name}"`, `"${name}_`].some((text) => JSON.stringify(value)?.includes(text));
  const keys = config.layers.flatMap(({ content }) =>
    ['tools', 'profiles', 'policies', 'search', 'siblings'].filter((key) => mentions(fieldsOf(content)[key])),
  );
  const maySignIn = entry.url && !Object.keys(fieldsOf(entry.headers)).some(isAuthorization);
  return [
    variables.length > 0 ? `Left in ${shortPath(envFileOf(config.file))}: ${variables.join(', ')}.` : [],
    files.size > 0 ? `Left as they are: ${[...files].join(', ')}.` : [],
    maySignIn ? 'If you signed in to it, the tokens stay stored, and are used if you add it again.' : [],
    keys.length > 0
      ? `It is still named under: ${[...new Set(keys)].join(', ')}. Check with: ${nextCommand(config, 'check')}`
      : [],
    config.isLocked
      ? `The lock file may still have its tools. Drop them with: ${nextCommand(config, 'lock')}`
      : [],
  ].flat();
}
