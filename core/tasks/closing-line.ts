// Writes the audit line of a task that has ended.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { Evidence } from '../audit/details.js';
import { parseJson } from '../model/exact-json.js';
import type { PipelineHost } from '../pipeline/host.js';
import type { EndedTask, Ending } from './record.js';
import { callerOf } from './request.js';

const TAIL_BYTES = 1024 * 1024;

/** What is known of a task's last run and is never stored, by the task's id, while its end is being written. */
export const lastRuns: Map<string, Evidence> = new Map();

export function writeClosingLine({ audit, current }: PipelineHost, task: EndedTask): void {
  const { requestId, address, session: sessionId, client: clientName } = task.origin;
  const sender = { caller: callerOf(task), profile: task.profile, address };
  const request = {
    requestId,
    sessionId,
    clientName,
    sender,
    method: 'tools/call',
    params: { name: task.tool },
  };
  audit.record(request, task.outcome ?? 'internal_error', {
    entry: current.snapshotFor(sender).get('tool', task.tool),
    ...(audit.wantsDetails && evidenceOf(task)),
    isRepeat: true,
    task: task.id,
    fields: task.audit,
    started: performance.now() - (task.updatedAt - task.createdAt),
  });
}

function evidenceOf({ id, outcome, ending: json }: EndedTask): Evidence {
  const ending = parseJson(json) as Ending;
  if (ending.status === 'cancelled') return { error: 'Cancelled.' };
  const stored = ending.status === 'completed' ? { result: ending.result } : { error: ending.error.message };
  // Another process ran it, or the host has ended it and wrote the message itself.
  const isFromRun = ending.status === 'completed' || outcome === 'error' || outcome === 'denied';
  const { error, ...lastRun }: Evidence = lastRuns.get(id) ?? { lacksArguments: isFromRun };
  return { ...lastRun, ...stored, ...(error !== undefined && { error }) };
}

/** Whether the end of an audit file has the line. A host may be killed after writing it, and before noting that. */
export function hasClosingLine(auditFile: string, id: string): boolean {
  let fd: number | undefined;
  try {
    fd = openSync(auditFile, 'r');
    const { size } = fstatSync(fd);
    const tail = Buffer.alloc(Math.min(size, TAIL_BYTES));
    readSync(fd, tail, 0, tail.length, size - tail.length);
    return new RegExp(`"task":"${id}","outcome":"(?!task_started")`).test(tail.toString());
  } catch {
    return false;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
