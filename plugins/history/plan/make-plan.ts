// Judges every recorded tool call once.
import type { DryRun } from 'flowforge-mcp';
import type { CallRecord } from '../calls/types.js';
import { Judge } from './judge.js';
import { type Plan, Tally } from './tally.js';

export { reportOf } from './report.js';

/** `undefined` if there is no tool call among the records, and then no server is started. */
export async function makePlan(
  records: AsyncIterable<CallRecord>,
  start: () => Promise<DryRun>,
): Promise<Plan | undefined> {
  const tally = new Tally();
  let [dryRun, judge]: [DryRun?, Judge?] = [];
  for await (const record of records) {
    const { row, details } = record;
    // A call with questions, or a task, has several lines. The first has its arguments and the policies' verdict.
    if (row.method !== 'tools/call' || details.isRepeat || (row.tool ?? row.asked) === undefined) continue;
    dryRun ??= await start();
    judge ??= new Judge(dryRun);
    tally.add(record, await judge.judge(record));
  }
  return dryRun && tally.toPlan(dryRun.unasked);
}
