// A limit on bytes and items that all callers share. When it is reached, the caller with the most loses an item.
import { Budget } from '../model/budget.js';

/** Something that is kept for a client: a session, a subscription, or output that it has not read. */
export interface Evictable {
  readonly owner: string;
  /** Whether it may be ended now. `ownerHoldsMore`: its owner has more than the owner that needs room would. */
  canEvict(ownerHoldsMore: boolean): boolean;
  evict(): void;
}

export class FairBudget {
  private readonly bytes: Budget;
  private readonly slots: Budget;
  /** Each owner's items with their bytes. Both levels are in order of use, the least recent first. */
  private readonly items = new Map<string, Map<Evictable, number>>();

  constructor(mostBytes: number, mostItems?: number) {
    this.bytes = new Budget(mostBytes);
    this.slots = new Budget(mostItems);
  }

  /** Adds an item, or more bytes to one, and evicts others if it must. False if there is still no room. */
  tryAdd(item: Evictable, bytes: number): boolean {
    const { owner } = item;
    const slots = this.items.get(owner)?.has(item) ? 0 : 1;
    // An empty budget takes anything, so that no limit is too small to serve one client.
    while (this.items.size > 0 && !(this.slots.fits(slots) && this.bytes.fits(bytes))) {
      const victim = this.slots.fits(slots)
        ? this.victimFor(item, this.bytes, bytes)
        : this.victimFor(item, this.slots, slots);
      if (!victim) return false;
      this.remove(victim);
      victim.evict();
    }
    if (slots > 0) this.items.set(owner, (this.items.get(owner) ?? new Map()).set(item, 0));
    this.slots.add(slots, owner);
    this.update(item, bytes);
    return true;
  }

  /** Marks an item as recently used, and changes its bytes by `change` without evicting. */
  update(item: Evictable, change = 0): void {
    const own = this.items.get(item.owner);
    const bytes = own?.get(item);
    if (!own || bytes === undefined) return;
    own.delete(item);
    this.items.delete(item.owner);
    this.items.set(item.owner, own.set(item, bytes + change));
    if (change !== 0) this.bytes.add(change, item.owner);
  }

  remove(item: Evictable): void {
    const own = this.items.get(item.owner);
    const bytes = own?.get(item);
    if (!own || bytes === undefined) return;
    own.delete(item);
    if (own.size === 0) this.items.delete(item.owner);
    this.bytes.add(-bytes, item.owner);
    this.slots.add(-1, item.owner);
  }

  /** Tries the largest owner first and the asker's own items last. An asker that has items spares smaller owners. */
  private victimFor(asker: Evictable, full: Budget, amount: number): Evictable | undefined {
    const holdsMore = (owner: string) => full.usedBy(owner) > full.usedBy(asker.owner) + amount;
    const others = [...this.items.keys()].filter((owner) => !this.items.has(asker.owner) || holdsMore(owner));
    for (const owner of [...others.sort((a, b) => full.usedBy(b) - full.usedBy(a)), asker.owner]) {
      for (const item of this.items.get(owner)?.keys() ?? [])
        if (item !== asker && item.canEvict(holdsMore(owner))) return item;
    }
    return undefined;
  }
}
