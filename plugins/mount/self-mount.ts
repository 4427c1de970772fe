// Detects an entry that is this host itself. A client's file often has one, and mounting it would start hosts
// endlessly.
import { createHash } from 'node:crypto';
import { networkInterfaces } from 'node:os';
import { resolve } from 'node:path';
import type { Options } from './options.js';

// Holds a fingerprint of each command that led to this process. Running one of them again would be a cycle.
const ANCESTRY_VARIABLE = 'FLOWFORGE_MOUNT_TRAIL';

/** What a host prints as it exits on finding a cycle. The host that started it looks for this in its stderr. */
export const MOUNT_CYCLE_MESSAGE = 'This host was started by an entry that it would itself mount';

/** How the running host can be named in a client's file. */
export interface HostIdentity {
  /** Its config and its mounted files. */
  readonly files: readonly string[];
  /** Where it listens, if it does. */
  readonly urls: readonly string[];
}

export function ancestryVariable(options: Options, folder: string): Record<string, string> {
  return {
    [ANCESTRY_VARIABLE]: `${process.env[ANCESTRY_VARIABLE] ?? ''} ${fingerprint(options, folder)}`.trim(),
  };
}

export function startedThisHost(options: Options, folder: string): boolean {
  return Boolean(options.command && process.env[ANCESTRY_VARIABLE]?.includes(fingerprint(options, folder)));
}

/** Whether an entry can be seen to be this host without starting it. */
export function isPlainlyThisHost(
  { url, command, args, cwd = '.' }: Options,
  folder: string,
  self: HostIdentity,
): boolean {
  if (url) return self.urls.some((own) => endpointOf(own) === endpointOf(url));
  const words = [command ?? '', ...args].flatMap((word) => word.split(/(?<=^--(?:mount|config))=/));
  const isOurs = words.some(
    (word) => word === process.argv[1] || /(^|[\\/])flowforge-mcp(@.*|\.cmd)?$/.test(word),
  );
  const named = words.filter((_, index) => ['--mount', '--config'].includes(words[index - 1] ?? ''));
  return isOurs && named.some((file) => self.files.includes(resolve(folder, cwd, file)));
}

function fingerprint({ command, args, cwd = '.', env }: Options, folder: string): string {
  const facts = JSON.stringify([command, args, resolve(folder, cwd), env.FLOWFORGE_CONFIG]);
  return createHash('sha256').update(facts).digest('hex').slice(0, 16);
}

function endpointOf(address: string): string {
  const { hostname, port, pathname } = new URL(address);
  const own = Object.values(networkInterfaces()).flatMap((list) => list?.map((entry) => entry.address) ?? []);
  const isLocal = ['localhost', '0.0.0.0', '::', ...own].includes(hostname.replace(/^\[|\]$/g, ''));
  return `${isLocal ? 'localhost' : hostname}:${port}${pathname.replace(/\/$/, '')}`;
}
