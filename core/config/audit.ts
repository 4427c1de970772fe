// The schema of the config's `audit`.
import { z } from 'zod';
import type { AuditLine } from '../model/audit-line.js';
import { texts, toggle } from './fields.js';

/** Gets each line as an object. What it throws, or rejects with, is logged together with the line. */
export type AuditSink = (line: AuditLine) => unknown;

const isDestination = (value: unknown) =>
  typeof value === 'function' || (typeof value === 'string' && value !== '');

export const auditSchema = z.strictObject({
  to: z
    .custom<string | AuditSink>(isDestination, "Write 'stderr', a file's path or a function")
    .default('stderr'),
  arguments: toggle,
  claims: texts.max(16).optional(),
});
