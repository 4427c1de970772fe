// A provider for a service that lasts through reloads.
import type { Logger } from 'pino';
import { Site } from './host-services.js';
import { type Class, LOGGER, type Resolve } from './injection.js';
import type { Provider } from './plugin.js';
import { Store } from './store.js';

/** Gives a host one instance through all its reloads, so that what it knows outlasts a store that cannot be read. */
export function onePerHost<T>(
  token: Class<T>,
  make: (store: Store, log: Logger, resolve: Resolve) => T,
): Provider {
  // `Site` is the same object for as long as its host runs.
  const made = new WeakMap<Site, T>();
  return {
    token,
    useFactory(resolve) {
      const site = resolve(Site);
      if (!made.has(site)) made.set(site, make(resolve(Store), resolve<Logger>(LOGGER), resolve));
      return made.get(site);
    },
  };
}
