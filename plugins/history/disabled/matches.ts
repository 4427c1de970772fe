// How `disable` learns what a pattern matches without starting a server: from the config, or from a running host.
import { setTimeout as sleep } from 'node:timers/promises';
import { didYouMean, type Inventory, type Store, type ToolInventory } from 'flowforge-mcp';
import { matcherOf } from './patterns.js';
import type { DisabledRow, Pattern } from './table.js';

/** A host polls once a second. */
const WAIT_MS = 2000;
/** Hosts answer only for a row that is this new. Clocks may differ. */
const ANSWER_MS = 60_000;
const MAX_NAMED = 20;

export interface Matches {
  readonly count: number;
  /** The first of them. */
  readonly names: readonly string[];
  /** If there are none: a sentence to append, or nothing. */
  readonly hint: string;
  /** The plugins that may have more. */
  readonly unsure: readonly string[];
  /** Whether it is a server's or a plugin's name, and no tool's. A tool wins, as the smaller change. */
  readonly isServer?: boolean;
}

export function matchesOf(row: Pattern, { tools, personal, unknown, withholdable }: ToolInventory): Matches {
  const covering = matcherOf([row]);
  const names = tools.flatMap((tool) => (covering({ ...tool, listing: tool }).length > 0 ? tool.name : []));
  const hint =
    names.length > 0 ? '' : didYouMean(row.pattern, [...tools.map(({ name }) => name), ...withholdable]);
  const isServer = withholdable.includes(row.pattern) && !tools.some(({ name }) => name === row.pattern);
  return {
    isServer,
    count: names.length,
    names: names.slice(0, MAX_NAMED),
    hint,
    unsure: [...unknown, ...personal],
  };
}

/** A host stores its matches for the command. Hosts with different configs may share a store, so one that has a match is believed. */
export async function answer(row: DisabledRow, inventory: Inventory, store: Store): Promise<void> {
  if (Math.abs(Date.now() - row.disabled_at) > ANSWER_MS) return;
  const own = matchesOf(row, await inventory.tools());
  await store.update<Matches>(keyOf(row), (other) => (isFound(other) ? other : own), { ttlMs: ANSWER_MS });
}

/** The command waits for a host's matches. `undefined` if no host is running. */
export async function awaitAnswer(row: DisabledRow, store: Store): Promise<Matches | undefined> {
  const end = performance.now() + WAIT_MS;
  for (;;) {
    const matches = await store.get<Matches>(keyOf(row));
    if (isFound(matches) || performance.now() > end) return matches;
    await sleep(50);
  }
}

const isFound = (matches?: Matches): boolean => Boolean(matches?.count || matches?.isServer);

function keyOf({ disabled_at, pattern }: DisabledRow): string {
  return `matches ${disabled_at} ${[...pattern].slice(0, 100).join('')}`;
}
