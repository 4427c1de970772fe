import { times } from '../report/markdown.js';

/** A row of the targets table. A ratio with a figure missing is NaN, and shows as not measured. */
export function atMost(work, ratio, limit, base) {
  return { work, goal: `At most ${limit}× ${base}`, measured: times(ratio), isMet: ratio <= limit };
}
