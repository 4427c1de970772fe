// How a source publishes entries that are for some callers only.
import type { CallerInfo } from './context.js';

/** What one caller has of a publication. It must never change. */
export interface Selection<Member> {
  readonly entries: Pick<ReadonlySet<Member>, 'has'>;
  readonly hasInstructions: boolean;
}

/** Says who has what of a publication. For anyone else, an entry does not exist. */
export interface Audience<Member> {
  /** Its answers must not change: publish again instead. Give callers who have the same entries the same object. */
  select(caller: CallerInfo): Selection<Member>;
  /** A chance to publish for a caller who is about to list, search or call an unknown tool. */
  prepare?(caller: CallerInfo): void | Promise<void>;
  /** Other versions of a member that the lock would withhold. One that it accepts is served instead, to those who have it. */
  versionsOf?(member: Member): readonly Member[];
  /** Why the source may have entries that it has not published. `lock` then keeps their pins. */
  readonly unread?: string;
}
