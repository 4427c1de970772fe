// The `tasks` key of the config.
import { z } from 'zod';
import { whole } from './fields.js';

const HOUR_MS = 3_600_000;
const MIB = 1024 * 1024;

export const tasksSchema = z.strictObject({
  folder: z.string().min(1).optional(),
  ttlMs: whole(1).default(24 * HOUR_MS),
  runMs: whole(1).default(HOUR_MS),
  concurrency: whole(1).default(64),
  perCaller: whole(1).default(1000),
  callerBytes: whole(1).default(64 * MIB),
  totalBytes: whole(1).default(256 * MIB),
});

export type TaskSettings = z.output<typeof tasksSchema>;
