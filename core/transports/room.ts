import type { Sender } from '../model/invocation.js';

/** Something that is kept for a client: a session, a subscription, or output that it has not read. */
export interface Tenant {
  readonly owner: string;
  /** Whether it may be ended to make room. `isRicher`: its owner holds more than the one who asks would. */
  yields(isRicher: boolean): boolean;
  evict(): void;
}

interface Share {
  /** With their bytes, least recently used first. */
  readonly tenants: Map<Tenant, number>;
  bytes: number;
}

/** Whose share a request counts against. */
export function ownerOf({ caller, address }: Sender): string {
  return caller?.id ?? address ?? '';
}

/** A bound on count and bytes that all callers share. When it is reached, whoever holds the most gives way. */
export class Room {
  size = 0;
  private bytes = 0;
  /** By owner, least recently used first. */
  private readonly shares = new Map<string, Share>();

  constructor(
    private readonly mostBytes: number,
    private readonly mostTenants = Number.POSITIVE_INFINITY,
  ) {}

  /** Lets a tenant in, or lets it grow, by ending others if it must. False if there is no room to be had. */
  take(tenant: Tenant, bytes: number): boolean {
    const added = this.shares.get(tenant.owner)?.tenants.has(tenant) ? 0 : 1;
    // An empty room takes anything, so that no limit is too small to serve one client.
    while (this.size > 0 && (this.size + added > this.mostTenants || this.bytes + bytes > this.mostBytes)) {
      const loser = this.loserTo(tenant, added, bytes);
      if (!loser) return false;
      this.leave(loser);
      loser.evict();
    }
    const share = this.shares.get(tenant.owner) ?? { tenants: new Map(), bytes: 0 };
    this.shares.set(tenant.owner, share);
    share.tenants.set(tenant, share.tenants.get(tenant) ?? 0);
    this.size += added;
    this.release(tenant, -bytes);
    return true;
  }

  /** Gives back some of a tenant's bytes, if any, and notes that it is in use. */
  release(tenant: Tenant, bytes = 0): void {
    const share = this.shares.get(tenant.owner);
    const held = share?.tenants.get(tenant);
    if (!share || held === undefined) return;
    share.tenants.delete(tenant);
    share.tenants.set(tenant, held - bytes);
    this.shares.delete(tenant.owner);
    this.shares.set(tenant.owner, share);
    share.bytes -= bytes;
    this.bytes -= bytes;
  }

  leave(tenant: Tenant): void {
    const share = this.shares.get(tenant.owner);
    const held = share?.tenants.get(tenant);
    if (!share || held === undefined) return;
    share.tenants.delete(tenant);
    if (share.tenants.size === 0) this.shares.delete(tenant.owner);
    share.bytes -= held;
    this.bytes -= held;
    this.size--;
  }

  /** From the largest share down to the asker's own, and never from a smaller one. */
  private loserTo(asker: Tenant, added: number, bytes: number): Tenant | undefined {
    const isCrowded = this.size + added > this.mostTenants;
    const load = (share?: Share) => (isCrowded ? share?.tenants.size : share?.bytes) ?? 0;
    const own = this.shares.get(asker.owner);
    const wanted = load(own) + (isCrowded ? added : bytes);
    const others = [...this.shares.values()].filter((share) => !own || load(share) > wanted);
    for (const share of [...others.sort((a, b) => load(b) - load(a)), own]) {
      for (const tenant of share?.tenants.keys() ?? [])
        if (tenant !== asker && tenant.yields(load(share) > wanted)) return tenant;
    }
    return undefined;
  }
}
