// The `lock` command: shows how the plugins differ from the lock file, and writes it unless --check is given.
import type { Writable } from 'node:stream';
import { shortPath } from '../../diagnostics/location.js';
import { createLog } from '../../diagnostics/log.js';
import { badSetup } from '../../diagnostics/startup-error.js';
import { didYouMean } from '../../diagnostics/suggest.js';
import { currentPins, listingFailures } from '../../host/inventory/pins.js';
import { survey } from '../../host/survey.js';
import { replaceFile } from '../../model/files.js';
import { type Change, changesBetween, withChanges } from '../../registry/lock/changes.js';
import { type Locked, lockPath, lockText, readLock } from '../../registry/lock/file.js';
import { type ConfigFlags, commandConfig } from '../config-flags.js';
import { printableJson } from '../report/printable.js';
import { painter } from '../terminal.js';
import { formatChanges, tally } from './report.js';

export interface LockFlags extends ConfigFlags {
  readonly check?: boolean;
}

export async function lock(names: readonly string[], flags: LockFlags, output: Writable): Promise<number> {
  const config = await commandConfig(flags);
  const file = lockPath(config);
  const found = readLock(file);
  const locked: Locked = found ?? new Map();
  // Warnings are off, since those about what the lock withholds would repeat this command's report.
  const log = await createLog(flags.logLevel ?? (config.log.level === 'silent' ? 'silent' : 'error'));
  const surveyed = (await survey(config, log, 'lock')).plugins;
  const plugins = surveyed.filter(({ plugin }) => plugin.settings.lock !== 'off');
  const current: Locked = new Map(
    plugins.map((one) => [one.plugin.name, currentPins(one, locked.get(one.plugin.name) ?? new Map())]),
  );

  const isNamed = (...own: string[]) => names.length === 0 || own.some((name) => names.includes(name));
  const failures = plugins
    .filter(({ plugin: { name } }) => isNamed(name, ...keysOf(locked, name)))
    .flatMap((one) => listingFailures(one, current.get(one.plugin.name)));
  checkNames(names, [locked, current]);
  const changes = await changesBetween(locked, current);
  const chosen = changes.filter(({ plugin, pin }) => isNamed(plugin, pin.key));

  if (chosen.length > 0) output.write(`${formatChanges(chosen, painter(), !found)}\n`);
  for (const { plugin, audience } of plugins) {
    if (audience && audience.unread === undefined && chosen.some((change) => change.plugin === plugin.name))
      output.write(
        `What ${plugin.name} lists differs by caller, and some of it may be private. Read its part of the file before you share that.\n`,
      );
  }
  if (!flags.check && (chosen.length > 0 || !found)) await write(file, withChanges(locked, chosen));
  const left = changes.length - chosen.length;
  const rest = left > 0 ? ` Outside what you named, ${left} still ${left === 1 ? 'differs' : 'differ'}.` : '';
  output.write(`${summaryOf(shortPath(file), chosen, found !== undefined, flags)}${rest}\n`);

  if (failures.length > 0) throw badSetup('source-down', failures.join('\n\n'));
  return flags.check && (chosen.length > 0 || !found) ? 1 : 0;
}

function keysOf(locked: Locked, plugin: string): string[] {
  return [...(locked.get(plugin)?.values() ?? [])].flatMap(({ key }) => key || []);
}

function checkNames(names: readonly string[], sides: readonly Locked[]): void {
  const known = sides.flatMap((side) => [...side.keys()].flatMap((name) => [name, ...keysOf(side, name)]));
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw badSetup(
    'usage',
    `No locked plugin or tool is called "${unknown}".${didYouMean(unknown, known)} Use the names that \`list\` shows.`,
  );
}

async function write(file: string, locked: Locked): Promise<void> {
  // With invisible characters escaped, a review of the file's own diff sees them too.
  await replaceFile(file, printableJson(lockText(locked))).catch((error: NodeJS.ErrnoException) => {
    throw badSetup(
      'lock-unwritable',
      `Cannot write ${file} (${error.code}). Check its folder's permissions.`,
    );
  });
}

function summaryOf(file: string, changes: readonly Change[], existed: boolean, flags: LockFlags): string {
  const { check, config, mount, openapi } = flags;
  // Without the same flags, `lock` would see other plugins, and drop these from the file.
  const command = `flowforge-mcp lock${config || mount || openapi ? ', with the same flags but --check' : ''}`;
  if (!existed) {
    return check
      ? `There is no ${file}. Make it with: ${command}`
      : `Made ${file}${changes.length > 0 ? `: ${tally(changes)}` : ''}. Read it, and commit it.`;
  }
  if (changes.length === 0) return `Nothing differs from ${file}.`;
  return check
    ? `${tally(changes)} since ${file} was written. To accept that, run: ${command}`
    : `Updated ${file}: ${tally(changes)}. A running host follows it after a reload.`;
}
