// A host without history does not create its store until a command looks for it. The command shows that by making an
// empty folder among the temporary files. Anyone could make it, and all that it causes is the host's own record.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rmdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import type { Store } from 'flowforge-mcp';
import { realPath } from './table.js';

/** A PostgreSQL database always does. */
export function storeExists({ location }: Store): boolean {
  return location !== undefined && (!isAbsolute(location) || existsSync(location));
}

export function isWakeUpAsked({ location }: Store): boolean {
  return location !== undefined && existsSync(markerOf(location));
}

/** Asks for as long as `wait` runs. */
export async function askToWakeUp<T>({ location = '' }: Store, wait: () => Promise<T>): Promise<T> {
  const marker = markerOf(location);
  // Where it cannot be made, hosts with history are still found.
  await mkdir(marker).catch(() => {});
  return wait().finally(() => rmdir(marker).catch(() => {}));
}

function markerOf(file: string): string {
  const hash = createHash('sha256').update(join(realPath(dirname(file)), basename(file)));
  return join(tmpdir(), `flowforge-mcp-${hash.digest('hex').slice(0, 32)}`);
}
