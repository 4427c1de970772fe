// A plan must say what the host would do: seeded calls are planned, and then really made, under seeded configs.
import { type AuditLine, type ConfigInput, definePlugin, Hook, z } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { secretToken } from '../../../support/auth/issuer.js';
import { tool } from '../../../support/test-host.js';
import { JWT, keys, record, type Sent, secretOf, send, serve, shop } from './support.js';

const REFUSALS = ['forbidden', 'not_found', 'denied', 'invalid_arguments'];
const CONDITIONS = [
  undefined,
  'args.owner != "acme"',
  'has(args.limit) && args.limit > 10',
  'args.limit > 10',
  'caller.name == "ann" && args.owner == "acme"',
  '!("write" in caller.scopes)',
  'caller.claims.?team.orValue("") == "ops"',
];
const ON_SECRET = 'has(args.password) && size(args.password) < 12';

function seeded(seed: number) {
  let state = seed;
  return <T>(...choices: T[]): T => {
    state = (Math.imul(state, 1_103_515_245) + 12_345) >>> 0;
    return choices[(state >>> 16) % choices.length] as T;
  };
}

type Pick = ReturnType<typeof seeded>;

/** With `readsSecret`, it may depend on the password, which the history hides. */
function configOf(pick: Pick, readsSecret = false): ConfigInput {
  const scopes = () => pick(['write'], ['write'], ['admin'], ['*'], []);
  const impliedScopes = pick<Record<string, string[]>>({ admin: ['write'] }, { admin: ['write'] }, {});
  const text = { type: 'string' };
  const properties = {
    owner: text,
    limit: { type: 'integer', maximum: pick(20, 100) },
    password: readsSecret ? pick<object>(text, { ...text, minLength: 10 }) : text,
  };
  const tools = [
    tool('get', {
      input: z.object({
        owner: z.string().toLowerCase(),
        limit: z.number().max(pick(20, 100)).default(15),
        password: z.string().optional(),
      }),
    }),
    tool('put', {
      scopes: ['write'],
      input: { type: 'object', properties, required: pick([], [], ['limit']) },
    }),
  ];
  const overrides = pick<object>(
    {},
    {},
    {},
    { get: { name: 'fetch' } },
    { put: { fixed: { limit: 12 } } },
    { get: { scopes: ['admin'] } },
  );
  const policy = () => ({
    tools: pick(['get'], ['put'], ['*']),
    when: pick(...CONDITIONS, ...(readsSecret ? [ON_SECRET, ON_SECRET] : [])),
    ...pick<object>(
      { action: 'deny' },
      { action: 'approve', by: 'lead' },
      { action: 'confirm', when: 'args.limit > 1000' },
      { action: 'deny', mode: 'warn' },
    ),
  });
  return {
    plugins: [{ use: shop(...tools), overrides } as never],
    auth: [
      keys({ ann: scopes(), [pick('bob', 'bob', 'eve')]: scopes() }, { impliedScopes }),
      { ...JWT, impliedScopes },
    ],
    unscoped: pick('allow', 'allow', 'allow', 'deny'),
    profiles: { small: pick({}, {}, { scopes: ['write'] }, { tools: { exclude: ['put'] } }) },
    policies: [policy(), policy()],
  };
}

/** What became of each call, in the words of a plan. */
async function outcomesUnder(config: ConfigInput, calls: readonly Sent[]): Promise<string[]> {
  const lines: AuditLine[] = [];
  @Hook('audit')
  class Collect {
    run(line: AuditLine) {
      lines.push(line);
    }
  }
  const plugins = [...(config.plugins ?? []), definePlugin({ name: 'collect', hooks: [Collect] })];
  const host = await serve({ ...config, plugins, store: ':memory:' });
  for (const call of calls) await send(host.url, call);
  host.hangUp();
  await host.close();
  expect(lines).toHaveLength(calls.length);
  return lines.map(({ outcome, approval }) => {
    if (outcome === 'unauthenticated') return 'forbidden';
    return approval ? 'needs_approval' : REFUSALS.includes(outcome) ? outcome : 'ok';
  });
}

/** A call that was refused anyway counts only if its caller had the tool, and loses it. */
function isLoss(before: string, after: string): boolean {
  const lacksTool = (outcome: string) => outcome === 'forbidden' || outcome === 'not_found';
  if (after === 'ok' || after === before || lacksTool(before)) return false;
  return lacksTool(after) || !REFUSALS.includes(before);
}

const SEEDS = Array.from({ length: Number(process.env.PLAN_SEEDS ?? 2) }, (_, at) => at + 1);

test.each(SEEDS)('seed %i', async (seed) => {
  const pick = seeded(seed);
  const token = await secretToken({ sub: 'cy', scope: 'admin', team: 'ops' });
  const callers = { ann: secretOf('ann'), bob: secretOf('bob'), cy: token };
  const calls = Array.from({ length: 24 }, () => {
    const caller = pick('ann', 'bob', 'cy') as keyof typeof callers;
    const args = {
      owner: pick('acme', 'acme', 'ACME', 'other'),
      limit: pick<unknown>(undefined, null, 5, '15', 50),
      password: pick(undefined, undefined, 'short-1', 'long-enough-123'),
    };
    return {
      caller,
      as: callers[caller],
      name: pick('get', 'put'),
      args,
      profile: pick(undefined, undefined, 'small'),
    };
  });
  const old = {
    ...configOf(pick),
    unscoped: 'allow',
    profiles: { small: {} },
    audit: { claims: ['team'] },
  } as ConfigInput;
  const before = await outcomesUnder(old, calls);
  const payloads = seed % 2 === 1;
  const { plan } = await record({ ...old, history: { payloads } }, calls);
  expect((await plan()).changes).toEqual([]);

  let changed = 0;
  for (const readsSecret of [false, false, true]) {
    const next = configOf(pick, readsSecret);
    const [planned, after] = [await plan(next), await outcomesUnder(next, calls)];
    const real = new Map<string, number>();
    for (const [at, { caller, name }] of calls.entries()) {
      const isUnknownKey = caller === 'bob' && !JSON.stringify(old.auth).includes('"bob"');
      if (isUnknownKey || !isLoss(before[at] as string, after[at] as string)) continue;
      const key = `${caller} ${name} ${after[at]}`;
      real.set(key, (real.get(key) ?? 0) + 1);
    }
    const said = new Map(
      planned.changes.map(({ caller, tool, effect, calls }) => [`${caller} ${tool} ${effect}`, calls]),
    );
    const lost = (counts: Map<string, number>, who: string) =>
      [...counts].reduce((sum, [key, count]) => sum + (key.startsWith(who) ? count : 0), 0);

    // Every change is real, and every real one is either reported or unjudged.
    for (const { caller, tool } of planned.changes)
      expect(lost(said, `${caller} ${tool}`)).toBeLessThanOrEqual(lost(real, `${caller} ${tool}`));
    expect(planned.changed + planned.unjudged).toBeGreaterThanOrEqual(lost(real, ''));
    if (payloads && !readsSecret)
      expect({ said, unjudged: planned.unjudged }).toEqual({ said: real, unjudged: 0 });
    changed += planned.changed;
  }
  expect(changed).toBeGreaterThan(0);
});
