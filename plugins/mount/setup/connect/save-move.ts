// Puts the servers that `--move` takes into the config, and their secrets into `.env`.
import { usageError } from 'flowforge-mcp';
import { merge } from '../../client-files/entries.js';
import { fieldsOf, isJson, type Json } from '../../json.js';
import { editConfig, isCode } from '../edit/config.js';
import { type Edit, valueAt } from '../edit/text.js';
import { moveSecrets } from '../env-file.js';
import type { Move, Server } from './move.js';
import { mapTexts } from './portable.js';

/** A variable with a default that is not empty. */
const WITH_DEFAULT = /(?<!\$)\$\{(\w+):-([^{}]+)\}/g;

/** Tells whether the config has changed. For one in code, it prints the lines to paste. */
export async function saveMove({ config, servers }: Move, print: (text: string) => void): Promise<boolean> {
  const fresh = servers.filter(({ isPresent }) => !isPresent);
  if (fresh.length === 0) return false;
  if (isCode(config)) {
    const entries: Json = {};
    for (const server of fresh) entries[server.name] = await secretless(config, server);
    print(JSON.stringify(entries));
    return false;
  }
  return editConfig(config, async (written) => {
    const edits: Edit[] = [];
    for (const server of fresh) {
      const [path, { overrides }] = [['mcpServers', server.name], server];
      if (!overrides && valueAt(written, path))
        throw usageError(`${config} has just been changed. Run this again.`);
      const entry = await secretless(config, server);
      edits.push(...(overrides ? additions(path, entry, overrides) : [{ path, value: entry }]));
    }
    return edits;
  });
}

async function secretless(config: string, { name, written, overrides }: Server): Promise<Json> {
  const entry = overrides ? lacking(merge(written, overrides), overrides) : written;
  // A default may be a secret too, as in ${API_KEY:-sk-123}.
  const defaults: Json = {};
  mapTexts(entry, (text) =>
    text.replace(WITH_DEFAULT, (_, variable, value) => (defaults[variable] ??= value)),
  );
  const hidden = fieldsOf((await moveSecrets(config, name, { env: defaults })).entry.env);
  const withHidden = mapTexts(entry, (text) =>
    text.replace(WITH_DEFAULT, (whole, variable, value) =>
      value === defaults[variable] ? `\${${variable}:-${hidden[variable]}}` : whole,
    ),
  );
  return (await moveSecrets(config, name, withHidden)).entry;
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
