import type { Writable } from 'node:stream';
import { listingsOf } from '../catalog/catalog.js';
import type { Item } from '../catalog/item.js';
import { createLog } from '../diagnostics/log.js';
import { notifierOn } from '../host/engine.js';
import { assemble, type LoadedPlugin } from '../loader/assemble.js';
import { admit, offered } from '../loader/launch.js';
import { type ConfigFlags, configFor } from './config-flags.js';
import { printable, printableJson } from './report/printable.js';

export interface ListFlags extends ConfigFlags {
  readonly json?: boolean;
}

// Every model counts differently. This is the usual figure for English and JSON.
const BYTES_PER_TOKEN = 4;
const KINDS = ['tool', 'prompt', 'resource'] as const;

/** Shows what `serve` would offer, without starting a service. */
export async function list(flags: ListFlags, output: Writable): Promise<number> {
  const config = await configFor(flags);
  const log = await createLog(config.log.level);
  const admitted = admit(
    await assemble(config, { log, notifier: notifierOn({ publish() {} }) }),
    config,
    log,
  );
  const served = new Set(offered(admitted, config, log));
  const plugins = admitted.map((plugin) => ({
    ...plugin,
    items: plugin.items.filter((item) => served.has(item)),
  }));

  if (flags.json)
    output.write(`${printableJson(JSON.stringify({ plugins: plugins.map(toJson) }, null, 2))}\n`);
  else output.write(plugins.map(toText).join('\n'));
  if (plugins.length === 0) console.error('There are no plugins. Add one with: flowforge-mcp new NAME');
  else if (!config.file) console.error('No config was found, so this is the built-in plugin alone.');
  return 0;
}

function toJson(plugin: LoadedPlugin): object {
  const listed = (kind: Item['kind']) =>
    plugin.items
      .filter((item) => item.kind === kind)
      .map((item) => ({ ...listingOf(item), scopes: item.scopes }));
  return {
    name: plugin.name,
    version: plugin.definition?.version,
    tokens: tokensOf(plugin),
    tools: listed('tool'),
    prompts: listed('prompt'),
    resources: listed('resource'),
  };
}

function toText(plugin: LoadedPlugin): string {
  const label = (item: Item) => item.uri ?? item.name;
  const width = Math.max(...plugin.items.map((item) => label(item).length));
  const rows = KINDS.flatMap((kind) => plugin.items.filter((item) => item.kind === kind)).map((item) =>
    `  ${item.kind.padEnd(8)}  ${label(item).padEnd(width)}  ${traitsOf(item)}`.trimEnd(),
  );
  const title = [plugin.name, plugin.definition?.version].filter(Boolean).join(' ');
  const heading = `${title} (about ${tokensOf(plugin).toLocaleString('en')} tokens)`;
  return [heading, ...rows].map((line) => `${printable(line)}\n`).join('');
}

function traitsOf({ annotations = {}, scopes }: Item): string {
  const hints = Object.entries(annotations)
    .filter(([, value]) => value === true)
    .map(([hint]) => hint.replace(/Hint$/, '').replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`));
  return [hints.join(', '), scopes.length > 0 && `scopes: ${scopes.join(' ')}`].filter(Boolean).join('; ');
}

function tokensOf({ items, definition }: LoadedPlugin): number {
  const text =
    items.map((item) => JSON.stringify(listingOf(item))).join('') + (definition?.instructions ?? '');
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

function listingOf(item: Item): object {
  return Object.values(listingsOf([item])).flat()[0];
}
