// How likely a tool is to be the one wanted, apart from what it is about.
import type { CatalogTool } from 'flowforge-mcp';
import { type Action, intentOf } from './intent.js';
import { brevityOf } from './terms.js';
import { type Effect, traitsOf } from './traits.js';

/** How well a tool's effect fits what a query asks. A verb can be misread, so nothing is ruled out. */
const FITS: Record<Action, Record<Effect, number>> = {
  read: { read: 1, unknown: 1, change: 0.5, remove: 0.35 },
  topic: { read: 1, unknown: 1, change: 0.75, remove: 0.35 },
  change: { read: 0.7, unknown: 1, change: 1, remove: 0.35 },
  end: { read: 0.7, unknown: 1, change: 1, remove: 0.9 },
  remove: { read: 0.5, unknown: 1, change: 0.7, remove: 1 },
};
/** A plain name is a verb and a noun. Each word more makes it a special case. */
const PLAIN_NAME_TERMS = 2;
const COST_OF_NAME_TERM = 0.1;
/** The tools that are used most have grown the most filters and fields. One with none scores 0.6 of one with many. */
const MANY_OPTIONS = 12;
const OPTIONS_POWER = 0.2;
/** A tool that gets one thing needs its id, which a list or a search gives. */
const GET_FACTOR = 0.9;
const DEPRECATED_FACTOR = 0.5;

/** For each tool, a factor above 0 and at most 1. The word ranking's scores already include it. */
export function priorFor(query: string): (tool: CatalogTool) => number {
  const { action, verbs } = intentOf(query);
  const brevity = brevityOf(query);
  const isLooking = action === 'read' || action === 'topic';
  return (tool) => {
    const { effect, verb, nameTerms, optionCount, isDeprecated } = traitsOf(tool);
    const fit = verb && verbs.has(verb) ? 1 : FITS[action][effect];
    const plainness = 1 / (1 + COST_OF_NAME_TERM * Math.max(nameTerms.length - PLAIN_NAME_TERMS, 0));
    const breadth = Math.min((1 + optionCount) / (1 + MANY_OPTIONS), 1) ** OPTIONS_POWER;
    const guess = fit * plainness * breadth * (isLooking && nameTerms.includes('get') ? GET_FACTOR : 1);
    return (1 - brevity * (1 - guess)) * (isDeprecated ? DEPRECATED_FACTOR : 1);
  };
}
