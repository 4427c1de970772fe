// Lets the server that a reload starts find the one that it replaces.
import type { Roots } from 'flowforge-mcp';

/** The running servers of each name in each host, oldest first. A host has one `Roots`, which stands for it. */
export class Namesakes<Server> {
  private readonly hosts = new WeakMap<Roots, Map<string, Set<Server>>>();

  of(host: Roots, name: string): Set<Server> {
    const byName = this.hosts.get(host) ?? new Map<string, Set<Server>>();
    const servers = byName.get(name) ?? new Set();
    this.hosts.set(host, byName.set(name, servers));
    return servers;
  }
}
