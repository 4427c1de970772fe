import type { Logger } from 'pino';
import type { Config } from '../../config/schema.js';
import { shortPath } from '../../diagnostics/location.js';
import type { LoadedPlugin } from '../../loader/assemble.js';
import type { Entry, Kind } from '../../model/entry.js';
import { clip, isObject } from '../../model/json.js';
import type { Finding } from '../../rules/index.js';
import type { Stock } from '../shelf.js';
import { type Locked, lockPath, readLock } from './file.js';
import { idOf, instructionsPin, isSame, needsPin, type Pin, pinOf } from './pins.js';

/** Holds what plugins say to what the lock file has. */
export class Lock {
  private readonly isUsed: boolean;
  private readonly locked: Locked | undefined;
  private readonly verdicts = new WeakMap<Entry, Finding | undefined>();

  /** Throws if the file is damaged or from a newer host. */
  constructor(
    plugins: readonly LoadedPlugin[],
    private readonly config: Config,
  ) {
    this.isUsed = config.lock !== 'off' || plugins.some((plugin) => this.modeOf(plugin) !== 'off');
    this.locked = this.isUsed ? readLock(lockPath(config)) : undefined;
  }

  /** Says that it is in force, or that the one that a reload has replaced no longer is. */
  announce(log: Logger, earlier?: Lock): void {
    const file = shortPath(lockPath(this.config));
    if (this.locked) log.info({ file, lock: this.config.lock ?? 'enforce' }, 'the lock is in force');
    else if (earlier?.locked) {
      const cause = this.isUsed ? `${file} has gone` : 'the config has lock: off';
      log.warn(`${cause}, so new and changed entries are served without review`);
    }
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
