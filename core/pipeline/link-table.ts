// Remembers, within a memory limit, which resource links each caller was given.
import { Budget } from '../model/budget.js';
import type { Origin } from '../model/context.js';
import { sizeOf } from '../model/size.js';

const CALLER_BYTES = 16 * 1024 * 1024;
const TOTAL_BYTES = 64 * 1024 * 1024;

/** A URI that a result pointed to. */
export interface Link {
  /** The tool or prompt that gave the result. */
  readonly from: Origin;
  /** Where the result was given. It opens there, and on the main endpoint. */
  readonly profile: string | undefined;
  /** As its plugin wrote it. */
  readonly uri: string;
  /** A URI that means this plugin's resource and no other's. */
  readonly alias: string;
}

/** By the URI that the caller asks for, oldest first. Each tool or prompt has at most one link under it for each profile. */
type CallerLinks = Map<string, readonly Link[]>;

/** When it is full, a caller's oldest links go first, and then those of the least recent caller. */
export class LinkTable {
  private readonly callers = new Map<string | undefined, CallerLinks>();
  private readonly bytes = new Budget(TOTAL_BYTES, CALLER_BYTES);

  get(callerId: string | undefined, key: string): readonly Link[] {
    return this.callers.get(callerId)?.get(key) ?? [];
  }

  add(callerId: string | undefined, key: string, link: Link): void {
    const own: CallerLinks = this.callers.get(callerId) ?? new Map();
    this.callers.delete(callerId);
    this.callers.set(callerId, own);
    const isOther = ({ from, profile }: Link) =>
      profile !== link.profile ||
      from.plugin !== link.from.plugin ||
      from.kind !== link.from.kind ||
      from.key !== link.from.key;
    const links = [...this.remove(callerId, key).filter(isOther), link];
    own.set(key, links);
    this.bytes.add(sizeOfLinks(key, links), callerId);
    const isCallerOver = () => this.bytes.usedBy(callerId) > CALLER_BYTES;
    for (const oldest of isCallerOver() ? own.keys() : []) {
      this.remove(callerId, oldest);
      if (!isCallerOver()) break;
    }
    for (const id of this.bytes.used > TOTAL_BYTES ? this.callers.keys() : []) {
      this.callers.delete(id);
      this.bytes.set(0, id);
      if (this.bytes.used <= TOTAL_BYTES) break;
    }
  }

  private remove(callerId: string | undefined, key: string): readonly Link[] {
    const links = this.get(callerId, key);
    this.callers.get(callerId)?.delete(key);
    this.bytes.add(-sizeOfLinks(key, links), callerId);
    return links;
  }
}

function sizeOfLinks(key: string, links: readonly Link[]): number {
  return links.reduce((bytes, { uri, alias }) => bytes + sizeOf([key, uri, alias]), 0);
}
