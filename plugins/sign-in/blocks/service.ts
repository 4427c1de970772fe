// Blocks and unblocks callers, for the commands and for other plugins.
import {
  formatTime,
  inject,
  type RouteContext,
  requireSharedStore,
  Service,
  Setup,
  Store,
} from 'flowforge-mcp';
import { callerIn } from '../caller-name.js';
import { type BlockRow, blockTables, selectBlocks, setState } from './table.js';

/** Exported under the token `sign-in:blocks`. Bad input throws a `usageError`. */
@Service()
export class Blocks {
  constructor(
    @inject(Store) private readonly store: Store,
    @inject(Setup) private readonly setup: Setup,
  ) {}

  /** Oldest first. */
  async list(): Promise<{ readonly caller: string; readonly blockedAt: string }[]> {
    this.checkStore();
    return (await blockTables(this.store).read(selectBlocks))
      .filter(({ state }) => state === 'blocked')
      .map(({ caller, changed_at }) => ({ caller, blockedAt: String(formatTime(changed_at)) }));
  }

  /** `ctx` is a route's or a command's context. */
  async set(
    typed: string,
    state: BlockRow['state'],
    ctx: Pick<RouteContext, 'audit'>,
  ): Promise<{ readonly caller: string; readonly wasBlocked: boolean }> {
    this.checkStore();
    const caller = callerIn(typed);
    const wasBlocked = await setState(this.store, caller, state);
    ctx.audit({ target: caller });
    return { caller, wasBlocked };
  }

  /** A host reaches its own store, even one in memory. */
  private checkStore(): void {
    if (!this.setup.isServing) requireSharedStore(this.store);
  }
}
