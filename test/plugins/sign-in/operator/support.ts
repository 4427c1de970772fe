// A host and the commands beside it, on one store.
import { join } from 'node:path';
import type { ConfigInput } from 'flowforge-mcp';
import { expect, onTestFinished, vi } from 'vitest';
import { runInProcess } from '../../../cli/in-process.js';
import { bearer } from '../../../support/auth/guard.js';
import { AUDIENCE, SECRET } from '../../../support/auth/issuer.js';
import { vault } from '../../../support/auth/vault.js';
import { modern, startReloadable } from '../../../support/clients.js';
import { project, writeFiles } from '../../../support/process.js';

export const CONFIG_KEY = 'the-secret-of-a-config-key';
export const KEYS = {
  type: 'api-key',
  managed: true,
  keys: [{ name: 'deploy', secret: CONFIG_KEY, scopes: ['*'] }],
} satisfies ConfigInput['auth'];
export const JWT = { type: 'jwt', secret: SECRET, audience: AUDIENCE } as const;

/** A config file with a store that does not exist yet, and the commands under it. */
export function operator(more: object = {}) {
  const folder = project();
  const [file, store] = [join(folder, 'config.json'), join(folder, 'state.db')];
  const settings = { auth: [KEYS, JWT], store, ...more };
  writeFiles(folder, { 'config.json': JSON.stringify({ plugins: [], ...settings }) });
  const cli = (...args: string[]) => runInProcess([...args, '--config', file]);
  return {
    folder,
    file,
    store,
    cli,
    async addKey(name: string, ...flags: string[]) {
      const { status, stdout, stderr } = await cli('keys', 'add', name, '--scopes', 'vault:read', ...flags);
      expect(status, stderr).toBe(0);
      return stdout.trim();
    },
    listKeys: async () => JSON.parse((await cli('keys', 'list', '--json')).stdout),
    /** A host in this process. It polls only when `soon` moves its clock. */
    async serve(config: ConfigInput = {}) {
      vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
      onTestFinished(() => void vi.useRealTimers());
      const host = await startReloadable({ plugins: [vault], ...settings, ...config });
      return { ...host, ...callerOf(host.url) };
    },
  };
}

export function callerOf(url: string) {
  /** The status, and for a refusal its reason. */
  async function answer(credential: string, name = 'vault_peek'): Promise<string> {
    const response = await modern(url).send('tools/call', { name }, bearer(credential));
    const body = await response.text();
    return response.ok ? '200' : `${response.status} ${JSON.parse(body).error_description}`;
  }
  return { answer, status: async (credential: string) => Number.parseInt(await answer(credential), 10) };
}

/** Polls, with a second on the host's clock for each try. */
export function soon<T>(read: () => T) {
  return expect.poll(() => vi.advanceTimersByTime(1000) && read(), { interval: 10, timeout: 20_000 });
}
