// Health checks of the running plugins.
import type { Logger } from 'pino';
import type { PluginHealth } from '../protocol/runtime.js';
import type { Supervisor } from './supervisor.js';

const POLL_MS = 5000;
// Probes come without authentication, and must not become load on a plugin's database.
const CACHE_MS = 500;
const PROVIDERS = '(providers)';

/** Polls each plugin's health, at intervals and for `/ready`, and logs each change. */
export class Health {
  private readonly timer: NodeJS.Timeout;
  private last = new Map<string, PluginHealth['state']>();
  private latest:
    | { readonly supervisor: Supervisor; readonly states: Promise<PluginHealth[]>; until: number }
    | undefined;

  constructor(
    private readonly supervisor: () => Supervisor,
    private readonly log: Logger,
  ) {
    this.timer = setInterval(() => void this.states(), POLL_MS).unref();
  }

  states(): Promise<PluginHealth[]> {
    const supervisor = this.supervisor();
    if (this.latest?.supervisor === supervisor && performance.now() < this.latest.until)
      return this.latest.states;
    const latest = { supervisor, states: this.poll(supervisor), until: Infinity };
    this.latest = latest;
    return latest.states.finally(() => {
      latest.until = performance.now() + CACHE_MS;
    });
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private async poll(supervisor: Supervisor): Promise<PluginHealth[]> {
    const { plugins, shared } = supervisor;
    const [sharedReason, ...states] = await Promise.all([
      shared.services.health(),
      ...plugins.map((plugin) => supervisor.stateOf(plugin)),
    ]);
    const all: (PluginHealth & { reason?: string })[] = plugins.map(({ name, required }, index) => ({
      name,
      required,
      state: 'starting',
      ...states[index],
    }));
    if (sharedReason !== undefined)
      all.push({ name: PROVIDERS, required: true, state: 'down', reason: sharedReason });
    else if (this.last.has(PROVIDERS)) all.push({ name: PROVIDERS, required: true, state: 'up' });
    for (const { name: plugin, state, reason } of all) {
      const before = this.last.get(plugin);
      if (state === 'down' && before !== 'down')
        this.log.warn({ plugin, state }, `the plugin is down: ${reason}`);
      if (state === 'up' && before === 'down') this.log.info({ plugin, state }, 'the plugin is up again');
    }
    this.last = new Map(all.map(({ name, state }) => [name, state]));
    return all.map(({ name, required, state }) => ({ name, required, state }));
  }
}
