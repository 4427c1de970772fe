import { spawn } from 'node:child_process';
import type { Writable } from 'node:stream';
import { MOUNT, serverEntries } from '../config/shorthand.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { didYouMean } from '../diagnostics/suggest.js';
import { type ConfigFlags, configFor } from './config-flags.js';
import { tell } from './terminal.js';

// None of these passes the address through a shell.
const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

/** Signs in to a mounted server in a browser. A host that is running picks the tokens up by itself. */
export async function login(
  name: string,
  flags: ConfigFlags & { readonly browser?: boolean },
  output: Writable,
): Promise<number> {
  const entries = await serverEntries(await configFor(flags));
  const entry = entries.find((candidate) => candidate.name === name);
  if (!entry) {
    const names = entries.map((candidate) => String(candidate.name));
    const choices =
      names.length > 0 ? `Choose from: ${names.join(', ')}.` : 'Add it to mcpServers, or use --mount.';
    throw badSetup('usage', `No server "${name}" is mounted.${didYouMean(name, names)} ${choices}`);
  }
  const mount = await import(MOUNT);
  const file = await mount.login(name, entry.options, ({ href }: URL) => {
    tell(`To sign in to ${name}, open this address in a browser on this machine:`);
    output.write(`${href}\n`);
    if (flags.browser !== false) openBrowser(href);
  });
  tell(`Signed in to ${name}. The tokens are in ${file}`);
  return 0;
}

function openBrowser(address: string): void {
  const { BROWSER } = process.env;
  const [command = 'xdg-open', ...args] = BROWSER ? [BROWSER] : (OPENERS[process.platform] ?? []);
  spawn(command, [...args, address], { stdio: 'ignore', detached: true })
    .on('error', () => {
      // The address has been printed.
    })
    .unref();
}
