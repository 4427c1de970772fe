// What some processes and all their descendants have used, from Linux's /proc.
import { readdirSync, readFileSync } from 'node:fs';

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Empty if the process or thread has just ended. */
function orNothing(read, nothing = '') {
  try {
    return read();
  } catch {
    return nothing;
  }
}

const read = (file) => orNothing(() => readFileSync(`/proc/${file}`, 'utf8'));

function ofThreads(pid, file) {
  const threads = orNothing(() => readdirSync(`/proc/${pid}/task`), []);
  return threads.map((thread) => read(`${pid}/task/${thread}/${file}`));
}

function treeOf(pid) {
  return [pid, ...ofThreads(pid, 'children').join(' ').split(' ').filter(Boolean).flatMap(treeOf)];
}

/** `pss` divides each shared page among the processes that have it, and `rss` counts it for each. */
export function usageOf(roots) {
  const pids = roots.flatMap(treeOf);
  const nanoseconds = pids.flatMap((pid) => ofThreads(pid, 'schedstat')).map((text) => +text.split(' ')[0]);
  const memory = pids.map((pid) => read(`${pid}/smaps_rollup`));
  const bytes = (field) =>
    1024 * sum(memory.map((text) => Number(RegExp(`^${field}: +(\\d+)`, 'm').exec(text)?.[1] ?? 0)));
  return { processes: pids.length, cpuMs: sum(nanoseconds) / 1e6, rss: bytes('Rss'), pss: bytes('Pss') };
}
