// Each caller's credentials in the encrypted store. Nothing is cached, so a change holds on every replica at once.
import {
  type CallerInfo,
  type CredentialNeed,
  Credentials,
  inject,
  type KeyValues,
  Service,
  SingleFlight,
  Store,
} from 'flowforge-mcp';
import { idOf, ownerOf } from './ids.js';
import { type CredentialRecord, parseRecord, type State, stateOf, storable } from './records.js';

const DAY_MS = 86_400_000;
/** Nothing tells the host that someone has left, so a credential is deleted when it has gone unused for this long. */
const KEPT = { ttlMs: 180 * DAY_MS };

/** One credential of a caller: one that plugins ask for, one that is stored, or both. */
export interface Item {
  readonly id: string;
  /** A secret's name, or the plugin that a connection is for. */
  readonly name: string;
  /** Empty for one that is left over from an earlier config. */
  readonly needs: readonly CredentialNeed[];
  readonly record: CredentialRecord | undefined;
  readonly state: State;
}

type Change = (
  record: CredentialRecord | undefined,
) => CredentialRecord | undefined | Promise<CredentialRecord | undefined>;

@Service()
export class Vault {
  private readonly values: KeyValues;
  private readonly uses = new SingleFlight<unknown>();

  constructor(
    @inject(Store) store: Store,
    @inject(Credentials) private readonly credentials: Credentials,
  ) {
    this.values = store.encrypted;
  }

  async get(caller: CallerInfo, id: string): Promise<CredentialRecord | undefined> {
    const key = keyOf(caller, id);
    const record = parseRecord(await this.values.get(key));
    if (record && Date.now() - (record.usedAt ?? record.savedAt) > DAY_MS) await this.noteUse(key);
    return record;
  }

  set(caller: CallerInfo, id: string, record: CredentialRecord): Promise<void> {
    return this.values.set(keyOf(caller, id), storable(record), KEPT);
  }

  /** No process writes this credential while `change` runs. */
  update(caller: CallerInfo, id: string, change: Change): Promise<CredentialRecord | undefined> {
    return this.values.update<CredentialRecord>(keyOf(caller, id), async (stored) => {
      const changed = await change(parseRecord(stored));
      return changed && storable(changed);
    });
  }

  /** Deletes a credential, and gives what it was. */
  async take(caller: CallerInfo, id: string): Promise<CredentialRecord | undefined> {
    let taken: CredentialRecord | undefined;
    await this.update(caller, id, (record) => {
      taken = record;
      return undefined;
    });
    return taken;
  }

  /** What this caller can add. An exchange asks nothing of them. */
  needs(caller: CallerInfo): CredentialNeed[] {
    return this.credentials
      .needs(caller)
      .filter((need) => need.kind === 'secret' || need.target.mode === 'perUser');
  }

  async items(caller: CallerInfo): Promise<Item[]> {
    const prefix = keyOf(caller, '');
    const stored = await this.values.list(prefix);
    const records = new Map(stored.map(({ key, value }) => [key.slice(prefix.length), parseRecord(value)]));
    const needsById = new Map<string, CredentialNeed[]>();
    for (const need of this.needs(caller)) {
      const id = idOf(need);
      needsById.set(id, [...(needsById.get(id) ?? []), need]);
    }
    return [...new Set([...needsById.keys(), ...records.keys()])].map((id) => {
      const [needs = [], record] = [needsById.get(id), records.get(id)];
      const name = needs[0] ? nameOf(needs[0]) : (record?.name ?? id);
      return { id, name, needs, record, state: stateOf(record) };
    });
  }

  async itemsOf(caller: CallerInfo, plugin: string): Promise<Item[]> {
    return (await this.items(caller)).filter(({ needs }) => needs.some((need) => need.plugin === plugin));
  }

  /** If it fails, the call goes on and the next tries again. */
  private async noteUse(key: string): Promise<void> {
    const change = (stored?: object) => stored && { ...stored, usedAt: Date.now() };
    await this.uses.run(key, () => this.values.update<object>(key, change, KEPT)).catch(() => {});
  }
}

export function nameOf(need: CredentialNeed): string {
  return need.kind === 'secret' ? need.name : need.plugin;
}

function keyOf(caller: CallerInfo, id: string): string {
  return `credential:${ownerOf(caller)}:${id}`;
}
