// Lists the tools of a running server through the mount plugin's MCP client, and words its failures for `check`.
import { realEnvironment } from '../../config/env-file.js';
import type { Config } from '../../config/schema.js';
import { MOUNT } from '../../config/shorthand.js';
import { createLog } from '../../diagnostics/log.js';
import { printable } from '../report/printable.js';
import { failure } from './failure.js';

export interface ListingLimits {
  /** For everything from connecting to the last page. */
  readonly timeoutMs: number | undefined;
  readonly limits: Config['limits'];
}

/** What the mount plugin's `listTools` rejects with. Secrets are already masked. */
interface ListError extends Error {
  readonly details?: { readonly stderr?: string };
  readonly fix?: string;
}

export async function listToolsOf(
  [command, ...args]: readonly string[],
  settings: ListingLimits,
): Promise<unknown[]> {
  if (!command) throw failure('No command follows "--"', 'Name one, as in: check -- node server.js');
  const entry = { command, args, env: realEnvironment() };
  const mount = await import(MOUNT);
  return mount.listTools(entry, await settingsFor(settings)).catch(({ message, details }: ListError) => {
    const lines = details?.stderr
      ? details.stderr.split(/\r?\n/).map((line) => `\n  | ${printable(line)}`)
      : [];
    const stderr = lines.length > 0 ? `\nThe end of its stderr:${lines.join('')}` : '';
    // The arguments are not shown: they may hold a key.
    throw failure(
      `Cannot list the tools of "${command}": ${message}`,
      `Run the command by itself, and check that it serves MCP on stdin and stdout.${stderr}`,
    );
  });
}

/** Each of `header` is `Name: value`. */
export async function listToolsAt(
  url: string,
  header: readonly string[],
  settings: ListingLimits,
): Promise<unknown[]> {
  const mount = await import(MOUNT);
  return mount
    .listToolsAt({ url, header }, await settingsFor(settings))
    .catch(({ message, fix }: ListError) => {
      throw failure(message, fix);
    });
}

async function settingsFor(settings: ListingLimits): Promise<object> {
  return { ...settings, folder: process.cwd(), log: await createLog('error') };
}
