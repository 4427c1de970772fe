/** Counts bytes or slots against a total limit, and optionally against a limit for each owner, such as a caller. */
export class Budget<Owner = string> {
  private total = 0;
  private readonly amounts = new Map<Owner | undefined, number>();

  constructor(
    readonly limit = Number.POSITIVE_INFINITY,
    readonly ownerLimit = limit,
  ) {}

  get used(): number {
    return this.total;
  }

  /** The amount of each owner that holds anything. */
  get byOwner(): ReadonlyMap<Owner | undefined, number> {
    return this.amounts;
  }

  usedBy(owner?: Owner): number {
    return this.amounts.get(owner) ?? 0;
  }

  /** Whether adding `amount` would stay within both limits. */
  fits(amount: number, owner?: Owner): boolean {
    return this.total + amount <= this.limit && this.usedBy(owner) + amount <= this.ownerLimit;
  }

  /** Adds `amount` only if it fits, and says whether it did. */
  tryAdd(amount: number, owner?: Owner): boolean {
    if (!this.fits(amount, owner)) return false;
    this.add(amount, owner);
    return true;
  }

  /** Adds `amount` even past the limits. A negative amount gives back, at most what the owner holds. */
  add(amount: number, owner?: Owner): void {
    this.set(this.usedBy(owner) + amount, owner);
  }

  /** Replaces what the owner holds. 0 forgets the owner. */
  set(amount: number, owner?: Owner): void {
    this.total += Math.max(amount, 0) - this.usedBy(owner);
    if (amount > 0) this.amounts.set(owner, amount);
    else this.amounts.delete(owner);
  }
}
