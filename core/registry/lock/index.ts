import type { Logger } from 'pino';
import type { Config } from '../../config/schema.js';
import { shortPath } from '../../diagnostics/location.js';
import { badSetup } from '../../diagnostics/startup-error.js';
import type { LoadedPlugin } from '../../loader/assemble.js';
import type { Entry, Kind } from '../../model/entry.js';
import { clip, isObject } from '../../model/json.js';
import type { Finding } from '../../rules/index.js';
import type { Stock } from '../shelf.js';
import { type Locked, lockPath, readLock } from './file.js';
import { idOf, instructionsPin, isSame, needsPin, type Pin, pinOf } from './pins.js';

/** Holds what plugins say to what the lock file has. */
export class Lock {
  private readonly isFileGone: boolean;
  private readonly isDemanded: boolean;
  private readonly locked: Locked | undefined;
  private readonly verdicts = new WeakMap<Entry, Finding | undefined>();

  /** Throws if the file is damaged or from a newer host. `earlier` is the lock that a reload replaces. */
  constructor(
    plugins: readonly LoadedPlugin[],
    private readonly config: Config,
    earlier?: Lock,
  ) {
    const isUsed = config.lock !== 'off' || plugins.some((plugin) => this.modeOf(plugin) !== 'off');
    const found = isUsed ? readLock(lockPath(config)) : undefined;
    this.locked = isUsed ? (found ?? earlier?.locked) : undefined;
    this.isFileGone = this.locked !== found;
    this.isDemanded = [config, ...plugins.map(({ settings }) => settings)].some(
      ({ lock }) => lock === 'enforce',
    );
  }

  /** Throws if the config spells out `lock: enforce`, and there is no lock to enforce. */
  assertPresent(): void {
    if (this.locked || !this.isDemanded) return;
    throw badSetup(
      'lock-missing',
      `The config has lock: enforce, but there is no ${shortPath(lockPath(this.config))}. Restore it, or write it with: flowforge-mcp lock`,
    );
  }

  /** Says that it is in force, or that the one that a reload has replaced no longer is. */
  announce(log: Logger, earlier?: Lock): void {
    const file = shortPath(lockPath(this.config));
    if (this.isFileGone)
      log.warn(
        `${file} has gone, so the last lock stays in force. Restore it before the next start, or set lock: off`,
      );
    else if (this.locked) log.info({ file, lock: this.config.lock ?? 'enforce' }, 'the lock is in force');
    else if (earlier?.locked)
      log.warn('the config has lock: off, so new and changed entries are served without review');
  }

  /** What of a plugin's offer may be served. */
  screen(plugin: LoadedPlugin, entries: readonly Entry[], instructions: string | undefined): Stock {
    if (!this.locked || this.modeOf(plugin) === 'off')
      return { entries, instructions, withheld: [], findings: [] };
    const verdictOn = (entry: Entry) => {
      if (!this.verdicts.has(entry))
        this.verdicts.set(
          entry,
          needsPin(entry) ? this.judge(plugin, pinOf(entry), entry.listing.name) : undefined,
        );
      return this.verdicts.get(entry);
    };
    const aboutText = instructions
      ? this.judge(plugin, instructionsPin(instructions), plugin.name)
      : undefined;
    const findings = [...entries.map(verdictOn), aboutText].filter((finding) => finding !== undefined);
    if (this.modeOf(plugin) === 'warn') return { entries, instructions, withheld: [], findings };
    const withholding = (finding: Finding | undefined, entry?: Entry) =>
      finding ? [{ kind: finding.kind, name: finding.tool, findings: [finding], entry }] : [];
    return {
      entries: entries.filter((entry) => !verdictOn(entry)),
      instructions: aboutText ? undefined : instructions,
      withheld: [
        ...entries.flatMap((entry) => withholding(verdictOn(entry), entry)),
        ...withholding(aboutText),
      ],
      findings,
    };
  }

  has({ name: plugin }: LoadedPlugin, kind: Kind, key: string): boolean {
    return this.locked?.get(plugin)?.has(idOf({ kind, key })) ?? false;
  }

  /** The URIs and templates that it has for a plugin. */
  urisOf({ name: plugin }: LoadedPlugin): string[] {
    return [...(this.locked?.get(plugin)?.values() ?? [])].flatMap(({ kind, key }) =>
      kind === 'resource' ? key : [],
    );
  }

  private modeOf({ settings }: LoadedPlugin): NonNullable<Config['lock']> {
    return settings.lock ?? this.config.lock ?? 'enforce';
  }

  /** The message names fields and never quotes them, as it may be shown to a model. */
  private judge(plugin: LoadedPlugin, pin: Pin, name: string): Finding | undefined {
    const locked = this.locked?.get(plugin.name)?.get(idOf(pin));
    if (locked && isSame(locked.value, pin.value)) return undefined;
    const fields = locked ? changedFields(locked.value, pin.value) : '';
    return {
      rule: 'lock',
      severity: this.modeOf(plugin) === 'warn' ? 'warn' : 'error',
      plugin: plugin.name,
      kind: pin.kind,
      tool: name,
      message: locked ? `It differs from the lock file${fields}.` : 'It is not in the lock file.',
      fix: 'Review it with `flowforge-mcp lock --check`, and accept it with `flowforge-mcp lock`. Give both any --config, --mount or --openapi in use.',
    };
  }
}

function changedFields(locked: unknown, now: unknown): string {
  if (!isObject(locked) || !isObject(now)) return '';
  const fields = Object.keys({ ...locked, ...now }).filter((field) => !isSame(locked[field], now[field]));
  return ` in ${clip(fields.join(', '), 80)}`;
}
