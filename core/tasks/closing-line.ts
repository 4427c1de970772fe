// Writes the audit line of a task that has ended.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { PipelineHost } from '../pipeline/host.js';
import type { EndedTask } from './record.js';
import { callerOf } from './request.js';

const TAIL_BYTES = 1024 * 1024;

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
    task: task.id,
    fields: task.audit,
    started: performance.now() - (task.updatedAt - task.createdAt),
  });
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
