// Refreshes remembered listings outside a request: for a command, or because they hide a tool.
import { once } from 'node:events';
import type { LoadedPlugin } from '../loader/loaded-plugin.js';
import { LONGEST_WAIT_MS } from '../pipeline/refresh.js';
import type { Registry } from '../registry/index.js';

/** A server that breaks a rule for good would otherwise slow every start, however recently it was asked. */
const RECHECK_MS = 60_000;

/** Gives the reason if the plugin's listing is still a remembered one afterwards. It never rejects. */
export async function refreshListing(
  { instance }: LoadedPlugin,
  ms: number = LONGEST_WAIT_MS,
): Promise<string | undefined> {
  if (!instance?.published.remembered) return undefined;
  const signal = AbortSignal.timeout(ms);
  try {
    await Promise.race([instance.published.remembered.refresh(signal), once(signal, 'abort')]);
    return instance.published.remembered && 'It has not published a fresh listing.';
  } catch (error) {
    return instance.secrets.unlogged.mask(String(Object(error).message));
  }
}

/**
 * Gives a function to call whenever the registry changes. A client cannot call what it does not see, so a plugin whose
 * remembered listing hides something is started without a call: once only, or `idleMs` would never stop it for long.
 */
export function recheckHidden(plugins: readonly LoadedPlugin[], registry: Registry): () => void {
  const unchecked = new Set(plugins);
  return () => {
    for (const plugin of unchecked) {
      if (!registry.hasJoined(plugin)) continue;
      unchecked.delete(plugin);
      const remembered = plugin.instance?.published.remembered;
      const cause = remembered && registry.whatHides(plugin);
      if (!cause) continue;
      const age = Math.max(0, Date.now() - (remembered.listedAt ?? 0));
      const recheck = () => registry.isOpen && registry.hasJoined(plugin) && refreshListing(plugin);
      setTimeout(recheck, cause === 'lock' ? 0 : Math.max(0, RECHECK_MS - age)).unref();
    }
  };
}
