import { isDeepStrictEqual } from 'node:util';
import type { Entry } from '../model/entry.js';
import type { Finding, RuleSettings, Subject } from '../rules/index.js';
import { type Case, judgeCases, subjectOf } from './judging.js';

export interface Verdict {
  readonly entry: Entry;
  readonly findings: readonly Finding[];
}

/** What the rules have said of one plugin's last publication, so that only what changes is judged again. */
export class Verdicts {
  private last = new Map<string, Verdict>();

  constructor(
    private readonly settings: RuleSettings,
    /** The other tools that are served, by name. */
    private readonly neighbours: Map<string, Subject>,
  ) {}

  /** One for each case, in their order. */
  on(cases: readonly Case[]): Verdict[] {
    const earlier = new Map<Case, Verdict>();
    for (const one of cases) {
      const verdict = this.last.get(keyOf(one.entry));
      if (verdict && stillHolds(verdict, one.entry)) earlier.set(one, verdict);
    }
    const changed = cases.filter((one) => !earlier.has(one));
    const fresh = changed.length > 0 ? this.judge(changed, [...earlier.keys()]) : undefined;
    const verdicts = cases.map((one) => ({
      entry: one.entry,
      findings: earlier.get(one)?.findings ?? fresh?.get(one) ?? [],
    }));
    this.last = new Map(verdicts.map((verdict) => [keyOf(verdict.entry), verdict]));
    return verdicts;
  }

  private judge(changed: readonly Case[], unchanged: readonly Case[]): ReturnType<typeof judgeCases> {
    const { neighbours } = this;
    // For the time of the judging, the unchanged tools count among the neighbours.
    const guests = unchanged
      .map(({ entry }) => entry)
      .filter(({ kind, listing }) => kind === 'tool' && !neighbours.has(listing.name));
    for (const entry of guests) neighbours.set(entry.listing.name, neighbour(entry));
    const findings = judgeCases(changed, { ...this.settings, others: neighbours });
    for (const { listing } of guests) neighbours.delete(listing.name);
    return findings;
  }
}

function keyOf({ kind, listing }: Entry): string {
  return `${kind} ${listing.name} ${listing.uri ?? listing.uriTemplate}`;
}

/** A sibling that was missing may have come since, so that finding is never taken over. */
function stillHolds({ entry: judged, findings }: Verdict, entry: Entry): boolean {
  if (findings.some(({ rule }) => rule === 'sibling-reference')) return false;
  const judgedParts = ({ listing, siblings, input }: Entry) => [listing, siblings, input.advertised];
  return judged === entry || isDeepStrictEqual(judgedParts(judged), judgedParts(entry));
}

const subjects = new WeakMap<Entry, Subject>();

export function neighbour(entry: Entry): Subject {
  if (!subjects.has(entry)) subjects.set(entry, subjectOf(entry));
  return subjects.get(entry) as Subject;
}
