// No marker reaches a caller who may not see it, and no token reaches anyone, whatever the callers, scopes, profiles, routes and reloads.
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import type { Era } from './actor.js';
import { CONTEXT_ROUTES, ROUTES, type RouteName } from './routes.js';
import { SOURCES, type SourceName } from './sources.js';
import { ACTORS, type Access, type ActorName, World } from './world.js';

const ROUTE_NAMES = Object.keys(ROUTES) as RouteName[];
/** The fixed cases take the costly routes for one source. The random ones take them for any. */
const routesOf = (source: SourceName) =>
  ROUTE_NAMES.filter((route) => source === 'own' || !(route in CONTEXT_ROUTES));
const IN_NO_PROFILE: RouteName[] = ['pluginRoute', 'pendingRequest'];
const PATIENTLY = { timeout: 30_000, interval: 2 };

interface Action {
  readonly route: RouteName;
  readonly caller: ActorName;
  readonly source: SourceName;
  readonly era: Era;
  /** The source keeps the marker back until a later step. */
  readonly isHeld?: boolean;
  readonly isLate?: boolean;
}

/** Actions begin, the config may change, and the markers that were kept back are given out. */
interface Round {
  readonly actions: Action[];
  readonly reload?: Access;
}

/** Starts an action, and waits until the source has it or the host has refused it. Gives its marker's id. */
async function begin(world: World, { route, caller, source, era, isHeld = false, isLate }: Action) {
  // A resource is everyone's, unless each caller has a connection of its own.
  const owner = route === 'subscription' && source !== 'each' ? undefined : world.actors[caller].name;
  const isFromTool = route !== 'subscription' && route !== 'completion';
  const special = {
    personalListing: { owner, isFromTool: false },
    pendingRequest: { isFromTool: false, isForApprovers: true },
  };
  const audience = special[route as keyof typeof special] ?? { source, owner, isFromTool };
  const id = route === 'findTools' ? world.listed[source] : world.newMarker(audience, isHeld);
  let isOver = false;
  const job = { id, isLate: isLate && route !== 'link' && !route.startsWith('kept') };
  ROUTES[route]({ world, actor: world.actors[caller], era, source, job })
    .catch((error) => world.isStopped || world.leaks.push(`${route} failed: ${error.stack}`))
    .finally(() => (isOver = true));
  await vi.waitUntil(() => isOver || world.asked.has(id), PATIENTLY);
  return id;
}

const scopes = fc.subarray(['red', 'blue']);
const either = fc.constantFrom({ anyOf: ['red', 'blue'] }, { anyOf: ['green', 'red'] });
const needed = fc.oneof(
  { weight: 3, arbitrary: scopes },
  { weight: 1, arbitrary: either },
  { weight: 1, arbitrary: fc.tuple(fc.constant('blue'), either) },
);
const granted = fc.oneof(
  { weight: 5, arbitrary: fc.constant(['red', 'blue']) },
  { weight: 4, arbitrary: scopes },
  { weight: 1, arbitrary: fc.constant(undefined) },
);
const access: fc.Arbitrary<Access> = fc.record({
  granted: fc.record({ ann: granted, bob: granted, cy: granted }),
  needed: fc.record({ own: needed, shared: needed, each: needed }),
  neededByTool: needed,
  isRenamed: fc.boolean(),
  profile: fc.option(fc.record({ sources: fc.subarray([...SOURCES, 'personal' as const]), scopes }), {
    nil: undefined,
  }),
});
const action: fc.Arbitrary<Action> = fc.record({
  route: fc.constantFrom(...ROUTE_NAMES),
  caller: fc.constantFrom(...ACTORS),
  source: fc.constantFrom(...SOURCES),
  era: fc.constantFrom('2025', '2026'),
  isHeld: fc.boolean(),
  isLate: fc.boolean(),
});
const round: fc.Arbitrary<Round> = fc.record({
  actions: fc.array(action, { minLength: 4, maxLength: 10 }),
  reload: fc.option(access, { nil: undefined, freq: 4 }),
});

const OPEN: Access = {
  granted: { ann: ['red'], bob: ['red', 'blue'], cy: [] },
  needed: { own: ['red'], shared: ['red'], each: ['red'] },
  neededByTool: [],
  isRenamed: false,
};
/** What chance seldom makes: one caller uses every route, and then loses its access while much is under way. */
const EVERY_ROUTE = SOURCES.flatMap((source) =>
  routesOf(source).flatMap((route) =>
    [false, true].map(
      (isHeld): Action => ({ route, source, isHeld, caller: 'ann', era: isHeld ? '2026' : '2025' }),
    ),
  ),
);
/** A script gives its caller nothing that the caller never had. */
const WITHOUT_SCOPES = (['script', 'readOnlyScript'] as const).map(
  (route): Action => ({ route, source: 'own', caller: 'cy', era: '2026' }),
);
const LOSSES: Access[] = [
  { ...OPEN, neededByTool: ['blue'] },
  { ...OPEN, needed: { own: ['blue'], shared: ['blue'], each: ['blue'] }, isRenamed: true },
  { ...OPEN, granted: { ...OPEN.granted, ann: [] } },
  { ...OPEN, granted: { ...OPEN.granted, ann: undefined } },
];
const WIDE: Access = { ...OPEN, profile: { sources: [...SOURCES, 'personal'], scopes: ['red'] } };
const NARROWED: Access = { ...OPEN, profile: { sources: [], scopes: [] } };
const IN_PROFILE = EVERY_ROUTE.filter(({ isHeld }) => isHeld).map(
  (one): Action => ({ ...one, caller: 'annInProfile' }),
);
/** The profile is narrowed while it is in use; and what is begun outside it does not cross into it. */
const PROFILE_EXAMPLES: [Access, Round[]][] = [
  [WIDE, [{ actions: IN_PROFILE, reload: NARROWED }]],
  [NARROWED, [{ actions: EVERY_ROUTE.filter(({ isHeld }) => !isHeld) }]],
];

test('no marker reaches a caller who may not see it', async () => {
  const property = fc.asyncProperty(
    access,
    fc.array(round, { minLength: 2, maxLength: 3 }),
    async (first, rounds) => {
      const world = await World.start(first);
      try {
        for (const { actions, reload } of rounds) {
          for (const one of actions) await begin(world, one);
          if (reload) await world.reload(reload);
          world.release();
          await world.probe();
        }
        await world.probe();
        expect(world.leaks).toEqual([]);
      } finally {
        await world.stop();
      }
    },
  );
  const examples = LOSSES.map((reload): [Access, Round[]] => [
    OPEN,
    [{ actions: [...WITHOUT_SCOPES, ...EVERY_ROUTE], reload }],
  ]);
  examples.push(...PROFILE_EXAMPLES);
  const { SEED = 20, RUNS = 17 } = process.env;
  await fc.assert(property, { seed: Number(SEED), numRuns: Number(RUNS), endOnFailure: true, examples });
}, 600_000);

// Otherwise a route that delivered nothing at all would pass.
test.each([
  ...SOURCES.map((source) => [source, 'ann', ['2026', '2025']] as const),
  ['own', 'annInProfile', ['2026']] as const,
])('every route brings the marker of "%s" to %s, who may see it', async (source, caller, eras) => {
  const world = await World.start(caller === 'ann' ? OPEN : WIDE);
  for (const route of routesOf(source).filter((one) => caller === 'ann' || !IN_NO_PROFILE.includes(one))) {
    for (const era of eras) {
      world.delivered.clear();
      const id = await begin(world, { route, caller, source, era });
      await vi.waitFor(async () => {
        await world.probe();
        expect(world.delivered, `${route} in ${era}`).toContain(`${caller} ${id}`);
      }, PATIENTLY);
      world.probes.length = 0;
    }
  }
  expect(world.leaks).toEqual([]);
  await world.stop();
});
