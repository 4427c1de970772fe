// The `Inventory` service. Its parts are loaded on first use.
import { Inventory } from '../../authoring/inventory.js';
import type { Provider } from '../../authoring/plugin.js';
import type { Config } from '../../config/schema.js';
import type { Environment } from '../../loader/instance-spec.js';
import type { Stores } from '../../store/index.js';
import type { RunningGeneration } from '../generation.js';

interface Running {
  readonly current: RunningGeneration;
  readonly auth: Config['auth'];
}

const callers = () => import('../../auth/simulated-caller.js');

/** `now` gives the host once `hasStarted` has resolved. */
export function liveInventory(
  hasStarted: Promise<unknown>,
  now: () => Running | undefined,
  stores: Stores,
  supervisors: NonNullable<Environment['supervisors']>,
): Provider {
  const started = hasStarted.then(() => now() as Running);
  const useValue: Inventory = {
    tools: async (viewer) => (await import('./tools.js')).runningTools((await started).current, viewer),
    keys: async () => (await callers()).keyNames((await started).auth, stores),
    profiles: async () => [...(await started).current.profiles.keys()].map(String),
    async viewAs(as, viewer) {
      const host = await started;
      const caller = await (await callers()).simulatedCaller(host.auth, as, stores);
      return (await import('./view.js')).clientView(host.current, { caller, profile: as.profile }, viewer);
    },
    changes: async (viewer) => (await import('./changes.js')).lockChanges((await started).current, viewer),
    refresh() {
      for (const supervisor of supervisors) supervisor.askWithholdHooks();
      now()?.current.askWithholdHooks();
    },
  };
  return { token: Inventory, useValue };
}

/** For a process that serves nobody. */
export function offlineInventory(config: Config, environment: () => Environment): Provider {
  const refuse = () => Promise.reject(new Error('In a command, Inventory has only tools().'));
  const useValue: Inventory = {
    tools: async () => (await import('./tools.js')).declaredTools(config, environment()),
    keys: refuse,
    profiles: refuse,
    viewAs: refuse,
    changes: refuse,
    refresh() {},
  };
  return { token: Inventory, useValue };
}
