// Turns a host's status into a record of bounded size.
import { hostname } from 'node:os';
import { clip, type HostStatus, type PluginStatus } from 'flowforge-mcp';
import type { HostRecord, SourceRecord } from './types.js';

const MAX_CHARS = 256_000;
const MAX_SOURCES = 500;
/** How much of each source is kept. The first that fits is used. */
const DETAILS = [
  { withheld: 200, lines: 50, chars: 2000 },
  { withheld: 20, lines: 10, chars: 500 },
  { withheld: 0, lines: 0, chars: 100 },
] as const;

export function recordOf(status: HostStatus): HostRecord {
  return { ...status, hostname: hostname(), pid: process.pid };
}

export function storedRecord(status: HostStatus): string {
  let json = '';
  for (const detail of DETAILS) {
    const sources = status.sources.slice(0, MAX_SOURCES).map((source) => shortened(source, detail));
    json = JSON.stringify(recordOf({ ...status, sources }));
    if (json.length <= MAX_CHARS) break;
  }
  return json;
}

function shortened(source: PluginStatus, { chars, ...most }: (typeof DETAILS)[number]): SourceRecord {
  const { reason, lastError, stderr, withheld } = source;
  return {
    ...source,
    reason: reason && clip(reason, chars),
    lastError: lastError && { ...lastError, message: clip(lastError.message, chars) },
    stderr: stderr.slice(Math.max(0, stderr.length - most.lines)),
    withheld: withheld.slice(0, most.withheld).map((one) => ({ ...one, reason: clip(one.reason, chars) })),
    moreWithheld: Math.max(0, withheld.length - most.withheld) || undefined,
  };
}
