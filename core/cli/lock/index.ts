import type { Writable } from 'node:stream';
import writeFileAtomic from 'write-file-atomic';
import { shortPath } from '../../diagnostics/location.js';
import { createLog } from '../../diagnostics/log.js';
import { badSetup } from '../../diagnostics/startup-error.js';
import { didYouMean } from '../../diagnostics/suggest.js';
import { survey } from '../../host/survey.js';
import { describePlugin } from '../../loader/assemble.js';
import { type Locked, lockPath, lockText, readLock } from '../../registry/lock/file.js';
import { type ConfigFlags, configFor } from '../config-flags.js';
import { painter } from '../report/paint.js';
import { printableJson } from '../report/printable.js';
import { type Change, changesBetween, withChanges } from './changes.js';
import { formatChanges, tally } from './report.js';

export interface LockFlags extends ConfigFlags {
  readonly check?: boolean;
}

/** Shows how the plugins differ from the lock file, and writes it unless asked only to check. */
export async function lock(names: readonly string[], flags: LockFlags, output: Writable): Promise<number> {
  const config = await configFor(flags);
  const file = lockPath(config);
  const found = readLock(file);
  const locked: Locked = found ?? new Map();
  // What the lock withholds would be logged as a warning, and is this command's own report.
  const log = await createLog(config.log.level === 'silent' ? 'silent' : 'error');
  const surveyed = (await survey(config, log, 'list')).plugins;
  const plugins = surveyed.filter(({ plugin }) => plugin.settings.lock !== 'off');
  const current: Locked = new Map(
    plugins.map(({ plugin: { name }, state, pins }) => [
      name,
      state.state === 'up' ? pins : (locked.get(name) ?? new Map()),
    ]),
  );

  const isNamed = (...own: string[]) => names.length === 0 || own.some((name) => names.includes(name));
  const down = plugins.filter(
    ({ plugin: { name }, state }) => state.state !== 'up' && isNamed(name, ...keysOf(locked, name)),
  );
  checkNames(names, [locked, current]);
  const changes = changesBetween(locked, current);
  const chosen = changes.filter(({ plugin, pin }) => isNamed(plugin, pin.key));

  const paint = painter(process.stdout.isTTY && !process.env.NO_COLOR);
  if (chosen.length > 0) output.write(`${formatChanges(chosen, paint, !found)}\n`);
  if (!flags.check && (chosen.length > 0 || !found)) await write(file, withChanges(locked, chosen));
  const left = changes.length - chosen.length;
  const rest = left > 0 ? ` Outside what you named, ${left} still ${left === 1 ? 'differs' : 'differ'}.` : '';
  output.write(`${summaryOf(shortPath(file), chosen, found !== undefined, flags)}${rest}\n`);

  if (down.length > 0) {
    const reasons = down.map(
      ({ plugin, state }) =>
        `${describePlugin(plugin)} is down, so its part of the lock file stays as it was:\n  ${'reason' in state ? state.reason : 'It has not started.'}`,
    );
    throw badSetup('source-down', reasons.join('\n\n'));
  }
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
  await writeFileAtomic(file, printableJson(lockText(locked))).catch((error: NodeJS.ErrnoException) => {
    throw badSetup(
      'lock-unwritable',
      `Cannot write ${file} (${error.code}). Check its folder's permissions.`,
    );
  });
}

function summaryOf(file: string, changes: readonly Change[], existed: boolean, { check }: LockFlags): string {
  if (!existed) {
    return check
      ? `There is no ${file}. Make it with: flowforge-mcp lock`
      : `Made ${file}${changes.length > 0 ? `: ${tally(changes)}` : ''}. Read it, and commit it.`;
  }
  if (changes.length === 0) return `Nothing differs from ${file}.`;
  return check
    ? `${tally(changes)} since ${file} was written. To accept that, run: flowforge-mcp lock`
    : `Updated ${file}: ${tally(changes)}. A running host follows it after a reload.`;
}
