import type { Logger } from 'pino';
import type { Config } from '../../config/schema.js';
import { shortPath } from '../../diagnostics/location.js';
import { badSetup } from '../../diagnostics/startup-error.js';
import type { LoadedPlugin } from '../../loader/loaded-plugin.js';
import type { Entry, Kind, Listing } from '../../model/entry.js';
import { clip, isObject } from '../../model/json.js';
import type { Finding } from '../../rules/index.js';
import { type Locked, lockPath, readLock } from './file.js';
import { idOf, instructionsPin, isSame, needsPin, type Pin, pinOf, withoutParameters } from './pins.js';

/** Compares the plugins' listings and instructions with the lock file. See docs/lock.md. */
export class Lock {
  private readonly isFileGone: boolean;
  private readonly isRequired: boolean;
  /** What is in force, which a later change of the file does not alter. */
  readonly locked: Locked | undefined;
  private readonly findings = new WeakMap<Entry, Finding | undefined>();
  private readonly lockedEntries = new WeakMap<Entry, Entry>();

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
    this.isRequired = [config, ...plugins.map(({ settings }) => settings)].some(
      ({ lock }) => lock === 'enforce',
    );
  }

  /** Throws if the config spells out `lock: enforce`, and there is no lock to enforce. */
  assertPresent(): void {
    if (this.locked || !this.isRequired) return;
    throw badSetup(
      'lock-missing',
      `The config has lock: enforce, but there is no ${shortPath(lockPath(this.config))}. Restore it, or write it with: flowforge-mcp lock`,
    );
  }

  /** Logs that the lock is in force, or that a reload has turned the `earlier` one off. */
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

  /** The entry with its locked listing, if that differs only in `addedParameters`. Otherwise the entry itself. */
  asLocked(plugin: LoadedPlugin, entry: Entry): Entry {
    const { addedParameters: added, listing } = entry;
    if (!added || !this.isEnforcedOn(plugin) || !this.checkEntry(plugin, entry)) return entry;
    const known = this.lockedEntries.get(entry);
    if (known) return known;
    const locked = this.locked?.get(plugin.name)?.get(idOf(pinOf(entry)))?.value;
    const isUsable =
      isObject(locked) && isSame(withoutParameters(locked, added), withoutParameters(listing, added));
    const served = isUsable ? withListing(entry, locked as Listing) : entry;
    this.lockedEntries.set(entry, served);
    return served;
  }

  /** How an entry differs from the lock, if it does. An error withholds it; under `lock: warn` it is a warning. */
  checkEntry(plugin: LoadedPlugin, entry: Entry): Finding | undefined {
    if (!this.locked || !needsPin(entry)) return undefined;
    if (!this.findings.has(entry))
      this.findings.set(entry, this.compare(plugin, pinOf(entry), entry.listing.name));
    return this.findings.get(entry);
  }

  checkInstructions(plugin: LoadedPlugin, text: string): Finding | undefined {
    return this.compare(plugin, instructionsPin(text), plugin.name);
  }

  isEnforcedOn(plugin: LoadedPlugin): boolean {
    return this.locked !== undefined && this.modeOf(plugin) === 'enforce';
  }

  has({ name: plugin }: LoadedPlugin, kind: Kind, key: string): boolean {
    return this.locked?.get(plugin)?.has(idOf({ kind, key })) ?? false;
  }

  /** The URIs and URI templates that the lock file has for a plugin. */
  urisOf({ name: plugin }: LoadedPlugin): string[] {
    return [...(this.locked?.get(plugin)?.values() ?? [])].flatMap(({ kind, key }) =>
      kind === 'resource' ? key : [],
    );
  }

  modeOf({ settings }: LoadedPlugin): NonNullable<Config['lock']> {
    return settings.lock ?? this.config.lock ?? 'enforce';
  }

  /** The message names fields and never quotes them, as it may be shown to a model. */
  private compare(plugin: LoadedPlugin, pin: Pin, name: string): Finding | undefined {
    if (!this.locked || this.modeOf(plugin) === 'off') return undefined;
    const locked = this.locked.get(plugin.name)?.get(idOf(pin));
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

/** A refusal of arguments quotes the schema, so it too must go by this listing. */
function withListing(entry: Entry, listing: Listing): Entry {
  const { input } = entry;
  return {
    ...entry,
    listing,
    input: {
      ...input,
      check: (sent, depth, _, caller) => input.check(sent, depth, listing.inputSchema, caller),
    },
  };
}

function changedFields(locked: unknown, now: unknown): string {
  if (!isObject(locked) || !isObject(now)) return '';
  const fields = Object.keys({ ...locked, ...now }).filter((field) => !isSame(locked[field], now[field]));
  return ` in ${clip(fields.join(', '), 80)}`;
}
