// Synthetic traffic: a few tools and callers have most of it, as on a real host. The same every time.
const PLUGINS = 20;
export const TOOLS = 4000;
export const CALLERS = 500;
const FAILURES = ['error', 'error', 'denied', 'invalid_arguments', 'timeout', 'forbidden'];

let seed = 1;
function random() {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}

/** Zipf's law: 0 is twice as likely as 1, and so on. */
const ranked = (count) => Math.floor((count + 1) ** random()) - 1;

export const toolName = (rank) => `api${rank % PLUGINS}_${rank % 3 ? 'get' : 'update'}_thing_${rank}`;
export const requestId = (at) => `0b9c1c1e-5d0a-4c57-9d53-${String(at).padStart(12, '0')}`;

/** The audit line and details of call number `at`. */
export function lineAt(at, time) {
  const [person, chance] = [ranked(CALLERS), random()];
  // The busiest caller never uses the first ten plugins, so that two common values can have no line in common.
  const rank = ranked(TOOLS);
  const tool = person === 0 && rank % PLUGINS < 10 ? rank + 10 : rank;
  const common = { time, requestId: requestId(at), address: '203.0.113.7' };
  if (chance < 0.02)
    return [
      { ...common, caller: 'anonymous', outcome: 'unauthenticated', durationMs: 0, reason: 'No token.' },
      {},
    ];
  const reached =
    chance < 0.025
      ? { asked: `made_up_${at}`, outcome: 'not_found' }
      : {
          plugin: `api${tool % PLUGINS}`,
          tool: toolName(tool),
          outcome: chance < 0.1 ? FAILURES[at % FAILURES.length] : 'ok',
        };
  const [caller, issuer] = [`00u1a2b3c4d5e6f7g${person}`, 'https://login.example.com'];
  const line = {
    ...common,
    parent: at % 100 === 99 ? requestId(at - 1) : undefined,
    caller,
    issuer,
    profile: person % 4 === 1 ? 'support' : undefined,
    client: 'example-client',
    method: 'tools/call',
    ...reached,
    durationMs: Math.round(200 * 1000 ** random()) / 100,
  };
  const scopes = ['read', 'write'];
  const name = `person${person}@example.com`;
  const details = {
    caller: {
      id: `${issuer}#${caller}`,
      isKey: false,
      name,
      scopes,
      ownScopes: scopes,
      claims: { email: name },
    },
    error: line.outcome === 'ok' ? undefined : 'The API answered 404: there is no such thing.',
    resultChars: ranked(20_000),
    schemaDigest: 'c29tZSBzY2hlbWE',
  };
  return [line, details];
}
