import type { Guard, Site } from '../../auth/index.js';
import type { Item } from '../../catalog/item.js';
import type { Limiter } from '../../cluster/index.js';
import { type Caller, hasScopes } from '../../model/caller.js';
import { isObject } from '../../model/json.js';
import type { Runtime } from '../../protocol/runtime.js';
import { targetsOf } from '../../protocol/targets.js';
import { idOf } from '../message.js';
import { type Denial, deny } from './refusal.js';

const COUNTED = new Set<unknown>(['tools/call', 'prompts/get', 'resources/read', 'completion/complete']);

export interface Gates {
  readonly runtime: Runtime;
  readonly guard: Guard | undefined;
  readonly limiter: Limiter | undefined;
}

export interface Arrival {
  readonly caller: Caller | undefined;
  /** Tells callers apart where there is no authentication. */
  readonly address: string | undefined;
  site(): Site;
}

/** Checks scopes and the rate limit while an HTTP status can still say so. */
export async function admit(
  { runtime, guard, limiter }: Gates,
  { caller, address, site }: Arrival,
  body: unknown,
): Promise<(Denial & { item?: Item; method?: string }) | undefined> {
  if (!guard && !limiter) return undefined;
  const messages = [body].flat().filter(isObject);
  const uses = messages.flatMap(({ method, params }) =>
    targetsOf(runtime.current.catalog, method, params).map((item) => ({ item, method: String(method) })),
  );
  const barred = uses.filter(({ item }) => !hasScopes(caller, item.scopes));
  if (guard && caller && barred.length > 0) {
    const needed = [...new Set(barred.flatMap(({ item }) => item.scopes))];
    return Object.assign(guard.forbid(caller, needed, site()), barred[0]);
  }
  const calls = messages.filter(({ method }) => COUNTED.has(method)).length;
  const seconds = calls > 0 ? await limiter?.take(caller?.id ?? address ?? 'anonymous', calls) : undefined;
  if (seconds === undefined) return undefined;
  const reason = `Too many calls (limits.callsPerMinute). Try again in ${seconds} s.`;
  return {
    ...deny(429, reason, { id: idOf(body), headers: { 'retry-after': String(seconds) } }),
    ...uses[0],
  };
}
