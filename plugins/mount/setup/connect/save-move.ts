// Puts the servers that `--move` takes into the config, and their secrets beside it.
import { type EditableConfig, usageError } from 'flowforge-mcp';
import { merge } from '../../client-files/entries.js';
import { fieldsOf, isJson, type Json } from '../../json.js';
import { checkConfigEdits, editConfig, isCode } from '../edit/config.js';
import { type Edit, valueAt } from '../edit/values.js';
import { keepingPlugins } from '../entries.js';
import { adviceToPaste } from '../paste.js';
import { secretPlaceOf } from '../save-secrets.js';
import type { Move, Server } from './move.js';
import { mapTexts } from './portable.js';

/** Gives the entry with a variable for each secret. */
type Hide = (server: string, entry: Json) => Promise<Json>;

/** What the client had. */
interface Before {
  /** All of its servers. */
  readonly listed: Json;
  /** One was this host, with no servers or APIs of its own. */
  readonly hadDefaults: boolean;
}

/** A variable with a default that is not empty. */
const WITH_DEFAULT = /(?<!\$)\$\{(\w+):-([^{}]+)\}/g;

/** Gives notes for the user. For a config in code, it prints the lines to paste. */
export async function saveMove(
  { servers }: Move,
  config: EditableConfig,
  { listed, hadDefaults }: Before,
  print: (text: string) => void,
): Promise<string[]> {
  const { file } = config;
  const fresh = servers.filter(({ isPresent }) => !isPresent);
  if (fresh.length === 0) return [];
  const kept = keepingPlugins(config, hadDefaults);
  const place = await secretPlaceOf(config, ...Object.values(listed));
  const names = new Set<string>();
  const hide: Hide = async (name, entry) => {
    const moved = await place.save(name, entry);
    for (const one of moved.names) names.add(one);
    return moved.entry;
  };
  const editsWith = async (hideSecrets: Hide) => {
    const edits = [...kept.edits];
    for (const server of fresh) {
      const [path, { overrides }] = [['mcpServers', server.name], server];
      const entry = await secretless(server, hideSecrets);
      edits.push(...(overrides ? additions(path, entry, overrides) : [{ path, value: entry }]));
    }
    return edits;
  };
  if (isCode(file)) print(adviceToPaste(file, await editsWith(hide)));
  else {
    await checkConfigEdits(file, await editsWith(async (_, entry) => entry));
    await editConfig(file, (written) => {
      if (fresh.some(({ name, overrides }) => !overrides && valueAt(written, ['mcpServers', name])))
        throw usageError(`Another command has just changed ${file}. Run this again.`);
      return editsWith(hide);
    });
  }
  return [
    names.size > 0 && `The secrets are in ${place.path}, as ${[...names].join(', ')}.`,
    kept.note,
  ].filter((note): note is string => Boolean(note));
}

async function secretless({ name, written, overrides }: Server, hide: Hide): Promise<Json> {
  const entry = overrides ? lacking(merge(written, overrides), overrides) : written;
  // A default may be a secret too, as in ${API_KEY:-sk-123}.
  const defaults: Json = {};
  mapTexts(entry, (text) =>
    text.replace(WITH_DEFAULT, (_, variable, value) => (defaults[variable] ??= value)),
  );
  const hidden = fieldsOf((await hide(name, { env: defaults })).env);
  const withHidden = mapTexts(entry, (text) =>
    text.replace(WITH_DEFAULT, (whole, variable, value) =>
      value === defaults[variable] ? `\${${variable}:-${hidden[variable]}}` : whole,
    ),
  );
  return hide(name, withHidden);
}

/** What the config's own keys do not say. Their values have been filled in, and must not be written back. */
function lacking(merged: Json, overrides: Json): Json {
  const pairs = Object.entries(merged).flatMap(([key, value]) => {
    const own = valueAt(overrides, [key]);
    if (own === undefined || (key === 'exclude' && Array.isArray(value))) return [[key, value]];
    return isJson(value) && isJson(own) ? [[key, lacking(value, own)]] : [];
  });
  return Object.fromEntries(pairs);
}

/** Key by key, so that the config's own keys and their comments stay. */
function additions(path: readonly string[], entry: Json, overrides: Json): Edit[] {
  return Object.entries(entry).flatMap(([key, value]) => {
    const own = valueAt(overrides, [key]);
    return isJson(value) && isJson(own)
      ? additions([...path, key], value, own)
      : { path: [...path, key], value };
  });
}
