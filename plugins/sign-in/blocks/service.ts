// Blocks and unblocks callers, for the commands and for other plugins.
import { type AuditFields, formatTime, inject, requireSharedStore, Service, Store } from 'flowforge-mcp';
import { callerIn } from '../caller-name.js';
import { type BlockRow, blockTables, selectBlocks, setState } from './table.js';

/** Exported under the token `sign-in:blocks`. Bad input throws a `usageError`. */
@Service()
export class Blocks {
  constructor(@inject(Store) private readonly store: Store) {}

  /** Oldest first. */
  async list(): Promise<{ readonly caller: string; readonly blockedAt: string }[]> {
    requireSharedStore(this.store);
    return (await blockTables(this.store).read(selectBlocks))
      .filter(({ state }) => state === 'blocked')
      .map(({ caller, changed_at }) => ({ caller, blockedAt: String(formatTime(changed_at)) }));
  }

  /** `ctx` is a route's or a command's context. */
  async set(
    typed: string,
    state: BlockRow['state'],
    ctx: { audit(fields: AuditFields): void },
  ): Promise<{ readonly caller: string; readonly wasBlocked: boolean }> {
    requireSharedStore(this.store);
    const caller = callerIn(typed);
    const wasBlocked = await setState(this.store, caller, state);
    ctx.audit({ target: caller });
    return { caller, wasBlocked };
  }
}
