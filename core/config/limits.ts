// The schema of the config's `limits`. docs/limits.md explains each.
import { z } from 'zod';
import { whole } from './fields.js';

const MIB = 1024 * 1024;

export const limitsSchema = z.strictObject({
  messageBytes: whole(1).default(4 * MIB),
  resultBytes: whole(1).default(8 * MIB),
  bufferBytes: whole(1).default(8 * MIB),
  unreadBytes: whole(1).default(256 * MIB),
  unreadMs: whole(1).default(30_000),
  openingBytes: whole(1).default(MIB / 4),
  keptBytes: whole(1).default(64 * MIB),
  runningBytes: whole(1).default(512 * MIB),
  listBytes: whole(1).default(64 * MIB),
  downloadBytes: whole(1).default(256 * MIB),
  envelopeValues: whole(1).default(10_000),
  // The SDK's clients refuse a line over 10 MiB on stdio.
  pageBytes: whole(1).default(8 * MIB),
  depth: whole(1, 1000).default(100),
  checkMs: whole(1).default(5000),
  callMs: whole(1).default(60_000),
  sessions: whole(1).default(10_000),
  sessionIdleMs: whole(1).default(30 * 60_000),
  callsPerMinute: whole(1).optional(),
  headersMs: whole(1).default(10_000),
  requestMs: whole(1).default(30_000),
  loadMs: whole(1).default(10_000),
  joinMs: whole(0).default(5000),
  shutdownMs: whole(1).default(10_000),
});
