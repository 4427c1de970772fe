// Remembers, within a memory limit, which resource links each caller was given.
import { sizeOf } from '../model/size.js';
import type { EntryRef } from './gate.js';

const CALLER_BYTES = 16 * 1024 * 1024;
const TOTAL_BYTES = 64 * 1024 * 1024;

/** A URI that a result pointed to. */
export interface Link {
  /** The tool or prompt that gave the result. */
  readonly from: EntryRef;
  /** As its plugin wrote it. */
  readonly uri: string;
  /** A URI that means this plugin's resource and no other's. */
  readonly alias: string;
}

interface OfCaller {
  /** By the URI that the caller asks for, oldest first. Each tool or prompt has at most one link under it. */
  readonly links: Map<string, readonly Link[]>;
  bytes: number;
}

/** The links that each caller was given. A caller's oldest go first, and then those of the least recent caller. */
export class LinkTable {
  private readonly callers = new Map<string | undefined, OfCaller>();
  private bytes = 0;

  get(callerId: string | undefined, key: string): readonly Link[] {
    return this.callers.get(callerId)?.links.get(key) ?? [];
  }

  add(callerId: string | undefined, key: string, link: Link): void {
    const own = this.callers.get(callerId) ?? { links: new Map(), bytes: 0 };
    this.callers.delete(callerId);
    this.callers.set(callerId, own);
    const isOther = ({ from }: Link) =>
      from.plugin !== link.from.plugin || from.kind !== link.from.kind || from.key !== link.from.key;
    const links = [...this.remove(own, key).filter(isOther), link];
    own.links.set(key, links);
    this.count(own, sizeOfLinks(key, links));
    for (const oldest of own.bytes > CALLER_BYTES ? own.links.keys() : []) {
      this.remove(own, oldest);
      if (own.bytes <= CALLER_BYTES) break;
    }
    for (const [id, { bytes }] of this.bytes > TOTAL_BYTES ? this.callers : []) {
      this.callers.delete(id);
      this.bytes -= bytes;
      if (this.bytes <= TOTAL_BYTES) break;
    }
  }

  private remove(own: OfCaller, key: string): readonly Link[] {
    const links = own.links.get(key) ?? [];
    own.links.delete(key);
    this.count(own, -sizeOfLinks(key, links));
    return links;
  }

  private count(own: OfCaller, bytes: number): void {
    own.bytes += bytes;
    this.bytes += bytes;
  }
}

function sizeOfLinks(key: string, links: readonly Link[]): number {
  return links.reduce((bytes, { uri, alias }) => bytes + sizeOf([key, uri, alias]), 0);
}
