// Compiles the rules of `redact` to a finder of their matches. A rule's code is loaded when it is first used.
import { setImmediate } from 'node:timers/promises';
import { type Detector, SLICE } from './detector.js';
import type { BuiltInRule, Rule } from './schema.js';

export { type Rule, ruleSchema } from './schema.js';

/** From `start` up to but not including `end`. Of several rules that overlap, `rule` names the one that starts first. */
export interface Match {
  start: number;
  end: number;
  rule: string;
}

/** Matches come sorted, and none overlaps another. `field` is the name of the JSON field that holds the text, if any. */
export interface Finder {
  find(text: string, field?: string): Match[];
  /** Gives the same matches, but lets other work run while it scans a long text. */
  findAsync(text: string, field?: string): Promise<Match[]>;
}

interface Compiled {
  rule: string;
  detector: Detector;
}

const BUILT_IN: Record<BuiltInRule, () => Promise<{ detectors: Detector[] }>> = {
  secrets: () => import('./secrets.js'),
  email: () => import('./email.js'),
  card: () => import('./card.js'),
  iban: () => import('./iban.js'),
};
/** Each match takes memory, so after this many in one text the next reaches to the text's end. */
const MOST_MATCHES = 1_000_000;
const MS_BETWEEN_PAUSES = 10;

export async function compileRules(rules: readonly Rule[]): Promise<Finder> {
  const all = (await Promise.all([...new Set(rules)].map(compileRule))).flat();

  const likelyFor = (text: string, field?: string) =>
    text.length > SLICE ? all : all.filter(({ detector }) => detector.mayMatch(text, field));

  return {
    find(text, field) {
      const matches: Match[] = [];
      for (const one of likelyFor(text, field)) for (const _ of scan(one, text, field, matches));
      return merge(matches);
    },
    async findAsync(text, field) {
      const matches: Match[] = [];
      let resumed = performance.now();
      for (const one of likelyFor(text, field))
        for (const _ of scan(one, text, field, matches)) {
          if (performance.now() - resumed < MS_BETWEEN_PAUSES) continue;
          await setImmediate();
          resumed = performance.now();
        }
      return merge(matches);
    },
  };
}

function scan(
  { rule, detector }: Compiled,
  text: string,
  field: string | undefined,
  matches: Match[],
): Iterable<void> {
  let rest: Match | undefined;
  const report = (start: number, end: number) => {
    if (rest) rest.start = Math.min(rest.start, start);
    else if (matches.length < MOST_MATCHES) matches.push({ start, end, rule });
    else {
      rest = { start, end: text.length, rule };
      matches.push(rest);
    }
  };
  return detector.scan(text, report, field);
}

async function compileRule(rule: Rule): Promise<Compiled[]> {
  if (typeof rule === 'string')
    return (await BUILT_IN[rule]()).detectors.map((detector) => ({ rule, detector }));
  const { compilePattern } = await import('./pattern.js');
  return [{ rule: rule.name, detector: compilePattern(rule.pattern) }];
}

function merge(matches: Match[]): Match[] {
  if (matches.length < 2) return matches;
  const merged: Match[] = [];
  // Each detector's matches are in order already, which makes this sort a merge of a few runs.
  for (const match of matches.sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && match.start < last.end) last.end = Math.max(last.end, match.end);
    else merged.push(match);
  }
  return merged;
}
