import { setTimeout as sleep } from 'node:timers/promises';
import { Client, ERAS } from '../client/client.js';
import { contest } from '../contest.js';
import { Entrant } from '../entrant.js';
import { contestTable } from '../report/markdown.js';
import { startIssuer } from './issuer.js';
import { atMost } from './target.js';

// The host allows this much for clocks that differ.
const LEEWAY_SECONDS = 30;

const now = () => Math.floor(Date.now() / 1000);

async function withIssuer(use) {
  const { kinds, close } = await startIssuer();
  const setupOf = async ({ name, auth, headersUntil }) => ({
    server: 'host',
    tools: 60,
    label: `host, ${name}`,
    config: { auth },
    headers: await headersUntil(now() + 3600),
  });
  return use(kinds, await Promise.all(kinds.map(setupOf))).finally(close);
}

const costs = ERAS.map((era) => {
  const id = `auth-${era}`;
  const run = (options) =>
    withIssuer(async (kinds, guarded) => {
      const setups = [{ server: 'host', tools: 60 }, ...guarded];
      const [{ rows }] = await contest(
        { id, setups, era, jobs: [{ method: 'tools/call', weight: 0.8 }] },
        options,
      );
      const [open, ...rest] = rows;
      return {
        rows,
        tables: [contestTable(`tools/call with a token, ${era}, 60 tools, HTTP`, rows)],
        targets: kinds.map(({ name }, index) =>
          atMost(`tools/call, ${era}, ${name}`, rest[index].cpu / open.cpu, 1.5, 'the cost without'),
        ),
      };
    });
  return { id, run };
});

/** Uses a token, so that the host remembers it, and tries it again the moment that it runs out. */
async function expiryOf({ name, headersUntil }, setup) {
  const host = new Entrant(setup);
  let status;
  await host.attempt(async () => {
    await host.start('2026');
    const end = now() + 3;
    const client = new Client(host.client.wire, '2026', await headersUntil(end - LEEWAY_SECONDS));
    await host.server.watch(5000, client.request('tools/list'));
    await sleep(Math.max(0, end * 1000 + 20 - Date.now()));
    ({ status } = await host.server.watch(5000, client.send(client.message('tools/list'))));
  });
  await host.stop();
  return {
    work: `A remembered ${name} token`,
    goal: `Refused at \`exp\` plus the ${LEEWAY_SECONDS} s of leeway`,
    measured: host.failure ?? `HTTP ${status}`,
    isMet: status === 401,
  };
}

const expiry = {
  id: 'auth-expiry',
  run: () =>
    withIssuer(async (kinds, setups) => ({
      tables: [],
      targets: await Promise.all(kinds.map((kind, index) => expiryOf(kind, setups[index]))),
    })),
};

export const auth = [...costs, expiry];
