// Opens a loopback port for one plugin's public routes, as `HostControl.serveRoutes` asks.
import { httpSchema } from '../../config/http.js';
import type { Config } from '../../config/schema.js';
import type { Runtime } from '../../protocol/runtime.js';
import { listen } from './listener.js';
import { Router } from './router.js';

export interface LocalListener {
  readonly origin: string;
  close(): Promise<void>;
}

/** Nothing of the config's `http` or `auth` applies: they describe another address. */
export async function listenLocally(
  runtime: Runtime,
  config: Config,
  plugin: string,
  port: number,
): Promise<LocalListener> {
  const local = { ...config, http: httpSchema.parse({ port }) };
  const router = new Router(runtime, undefined, local, (_, peer) => peer, plugin);
  const listener = await listen(router, local, undefined, false).catch(async (error) => {
    await router.close();
    throw error;
  });
  const { origin } = new URL(listener.url);
  runtime.log.info({ plugin, url: origin }, "serving a plugin's routes");
  return { origin, close: () => router.close().then(listener.close) };
}
