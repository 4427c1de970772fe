// Records calls with a real host, and runs `plan` on its store.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { type ConfigInput, definePlugin, type Plugin } from 'flowforge-mcp';
import { expect, onTestFinished } from 'vitest';
import type { Plan } from '../../../../plugins/history/plan/tally.js';
import { runInProcess } from '../../../cli/in-process.js';
import { AUDIENCE, SECRET } from '../../../support/auth/issuer.js';
import { type Message, modern, startHttp } from '../../../support/clients.js';
import { project, writeFiles } from '../../../support/process.js';

export const JWT = { type: 'jwt', secret: SECRET, audience: AUDIENCE } as const;
export const PAYLOADS = { history: { payloads: true } };

const BASE = {
  plugins: [],
  rules: { 'similar-tools': 'off' },
  preset: 'essential',
  log: { level: 'silent' },
} as ConfigInput;

/** The secret of the key of this name. */
export const secretOf = (name: string) => `the-secret-of-the-key-${name}`;

export function keys(scopes: Record<string, string[]>, more: object = {}) {
  const named = Object.entries(scopes).map(([name, own]) => ({ name, secret: secretOf(name), scopes: own }));
  return { type: 'api-key' as const, keys: named, ...more };
}

export function shop(...tools: NonNullable<Plugin['tools']>[number][]): Plugin {
  return definePlugin({ name: 'shop', tools });
}

export interface Sent {
  readonly name: string;
  readonly args?: object;
  /** A key's secret, or a token. */
  readonly as?: string;
  readonly profile?: string;
}

export async function send(url: string, { name, args, as, profile }: Sent): Promise<Message> {
  const headers: Record<string, string> = as ? { authorization: `Bearer ${as}` } : {};
  return modern(profile ? `${url}/${profile}` : url).ask('tools/call', { name, arguments: args }, headers);
}

/** A config file that gives this very object, whose plugins may be written in the test. */
export function configFile(folder: string, config: ConfigInput, name = `${randomUUID()}.mjs`): string {
  const key = randomUUID();
  Reflect.set(globalThis, key, { ...BASE, ...config });
  onTestFinished(() => void Reflect.deleteProperty(globalThis, key));
  writeFiles(folder, { [name]: `export default globalThis['${key}'];` });
  return join(folder, name);
}

export function serve(config: ConfigInput) {
  return startHttp({
    ...BASE,
    ...config,
    plugins: config.plugins ?? [],
    audit: { to() {}, ...config.audit },
    limits: { shutdownMs: 5000, ...config.limits },
  });
}

/** Makes the calls under `config` with history on, and stops the host. */
export async function record(
  config: ConfigInput,
  calls: readonly Sent[] | ((url: string) => Promise<unknown>),
) {
  const folder = project();
  const store = config.store ?? join(folder, 'state.db');
  const host = await serve({ history: true, ...config, store });
  if (typeof calls === 'function') await calls(host.url);
  else for (const call of calls) await send(host.url, call);
  host.hangUp();
  await host.close();
  /** `changes` replace keys of the recorded config. */
  const run = (changes: ConfigInput, ...flags: string[]) => {
    const file = configFile(folder, { ...config, history: undefined, store, ...changes });
    return runInProcess(['plan', '--config', file, ...flags], { cwd: folder });
  };
  async function plan(changes: ConfigInput = {}, ...flags: string[]) {
    const { status, stdout, stderr } = await run(changes, '--json', ...flags);
    expect(stdout, stderr).not.toBe('');
    const whole: Plan = JSON.parse(stdout);
    return {
      ...whole,
      status,
      rows: whole.changes.map(({ caller, tool, calls, effect }) => `${caller} ${tool} ${calls} ${effect}`),
      reasons: whole.changes.flatMap(({ reasons }) => reasons.map(({ reason }) => reason)),
      doubts: whole.unjudgedReasons.map(({ reason, fix }) => [reason, fix ?? []].flat().join(' ')),
    };
  }
  return { folder, store, run, plan };
}
