// The `login` command.
import type { Writable } from 'node:stream';
import { MOUNT, serverEntries } from '../config/shorthand.js';
import { createLog } from '../diagnostics/log.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { didYouMean } from '../diagnostics/suggest.js';
import { openBrowser } from '../outbound/browser.js';
import { Stores } from '../store/index.js';
import { type ConfigFlags, commandConfig } from './config-flags.js';
import { tell } from './terminal.js';

/** Signs in to a mounted server in a browser, or out with `--forget`. A host that is running picks the tokens up by itself. */
export async function login(
  name: string,
  flags: ConfigFlags & { readonly browser?: boolean; readonly forget?: boolean },
  output: Writable,
): Promise<number> {
  const config = await commandConfig(flags);
  const entries = await serverEntries(config);
  const entry = entries.find((candidate) => candidate.name === name);
  if (!entry) {
    const names = entries.map((candidate) => String(candidate.name));
    const choices =
      names.length > 0 ? `Choose from: ${names.join(', ')}.` : 'Add it to mcpServers, or use --mount.';
    throw badSetup('usage', `No server "${name}" is mounted.${didYouMean(name, names)} ${choices}`);
  }
  const mount = await import(MOUNT);
  const stores = new Stores(config, await createLog('silent'));
  const { user } = stores.of(name);
  const show = ({ href }: URL) => {
    tell(`To sign in to ${name}, open this address in a browser on this machine:`);
    output.write(`${href}\n`);
    if (flags.browser !== false) openBrowser(href);
  };
  try {
    await (flags.forget
      ? mount.logout(name, entry.options, user)
      : mount.login(name, entry.options, user, show));
  } finally {
    await stores.close();
  }
  tell(
    flags.forget
      ? `Signed out of ${name}. Its tokens are no longer in ${user.location}`
      : `Signed in to ${name}. The tokens are in ${user.location}`,
  );
  return 0;
}
