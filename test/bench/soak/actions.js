import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, resultFor, wrongAnswer } from '../client/client.js';
import { WORK } from '../client/work.js';
import { toolsOf } from '../tools.js';
import { bearer } from './tokens.js';

const [{ name: LOOKUP }] = toolsOf(1);
const LISTED_TOOLS = 65;
// Far longer than a cancel takes, so that a call which ends as 'finished' was not reached by it.
const LONG_MS = 5000;

const call = (client, name, args, _meta) => client.message('tools/call', { name, arguments: args, _meta });
const textOf = (message, reply) => resultFor(message, reply).content[0].text;

function expect(isRight, reply) {
  if (!isRight) throw wrongAnswer({ status: reply.status, answer: reply.answer ?? reply });
}

async function expectError(sending, code) {
  const reply = await sending;
  expect(reply.answer?.error?.code === code, reply);
}

/** Asks until a job is in none of the states `passing`, and gives the state that it is in. */
async function stateAfter(client, key, ...passing) {
  for (let tries = 0; tries < 400; tries++) {
    const message = call(client, 'jobs_state', { key });
    const state = textOf(message, await client.send(message));
    if (!passing.includes(state)) return state;
    await sleep(20);
  }
  throw new Error(`a job stayed ${passing.join(' or ')}`);
}

/** Starts a job, half of the time on a stream, and waits until it runs. */
async function begin(client, ms) {
  const key = randomUUID();
  const message = call(client, 'jobs_wait', { key, ms }, key < '8' ? { progressToken: key } : undefined);
  const leaving = new AbortController();
  const reply = client.send(message, { signal: leaving.signal }).catch((error) => ({ error }));
  const state = await stateAfter(client, key, 'unknown');
  return { key, id: message.id, state, reply, leave: () => leaving.abort() };
}

async function expectAborted(client, { key }) {
  const state = await stateAfter(client, key, 'running');
  expect(state === 'aborted', { state });
}

const SHARED = {
  call: WORK['tools/call'](60),

  async list(client) {
    const { tools } = await client.request('tools/list');
    expect(new Set(tools.map(({ name }) => name)).size === LISTED_TOOLS, { tools: tools.length });
  },

  async progress(client) {
    const key = randomUUID();
    const message = call(client, 'jobs_wait', { key, ms: 10 }, { progressToken: key });
    const reply = await client.send(message);
    expect(textOf(message, reply) === key && reply.messages[0].params?.progressToken === key, reply);
    expect((await stateAfter(client, key, 'running')) === 'finished', reply);
  },

  async 'failing tool'(client) {
    for (const expected of [true, false]) {
      const key = randomUUID();
      const message = call(client, 'jobs_fail', { key, expected });
      const reply = await client.send(message);
      expect(resultFor(message, reply).isError && textOf(message, reply).includes(key) === expected, reply);
    }
  },

  async 'bad arguments'(client) {
    const message = call(client, LOOKUP, { customer_id: 'cus_1', status: randomUUID() });
    const reply = await client.send(message);
    expect(resultFor(message, reply).isError, reply);
  },

  'unknown tool': (client) => expectError(client.send(call(client, randomUUID(), {})), -32_602),
  'unknown method': (client) => expectError(client.send(client.message(randomUUID())), -32_601),
  'broken JSON': (client) => expectError(client.wire.send('{"jsonrpc":', client.headers), -32_700),

  'deep nesting'(client) {
    const nested = JSON.parse(`${'['.repeat(200)}${']'.repeat(200)}`);
    return expectError(client.send(call(client, LOOKUP, { nested })), -32_600);
  },

  async 'bad token'({ wire, era }) {
    for (const headers of [{}, { authorization: `Bearer ${randomUUID()}` }, await bearer({ exp: 1 })]) {
      const stranger = new Client(wire, era, headers);
      const reply = await stranger.send(call(stranger, LOOKUP, {}));
      expect(reply.status === 401, reply);
    }
  },

  async 'missing scope'({ wire, era }) {
    const guest = await new Client(wire, era, await bearer({ scope: '' })).open();
    const reply = await guest.send(guest.message('resources/read', { uri: 'jobs://pages/any' }));
    expect(reply.status === 403, reply);
  },

  async 'half a request'({ wire: { port }, headers: { authorization } }) {
    const head = `POST /mcp HTTP/1.1\r\nhost: 127.0.0.1:${port}\r\nauthorization: ${authorization}\r\ncontent-type: application/json`;
    const socket = connect(port, '127.0.0.1');
    await once(socket.resume().end(`${head}\r\ncontent-length: 100\r\n\r\n{"jsonrpc":`), 'close');
  },
};

/** What a client of each era may do. Each action throws on any answer but the right one. */
export const ACTIONS = {
  2025: {
    ...SHARED,

    async cancel(client) {
      const job = await begin(client, LONG_MS);
      await client.notify('notifications/cancelled', { requestId: job.id });
      await expectAborted(client, job);
      const reply = await job.reply;
      expect(!reply.error && !reply.answer, reply);
    },

    // In a session, to go away is not to cancel.
    async disconnect(client) {
      const job = await begin(client, 100);
      job.leave();
      const state = job.state === 'running' ? await stateAfter(client, job.key, 'running') : job.state;
      expect(state === 'finished', { state });
    },

    async 'ended session'({ wire }) {
      const guest = await new Client(wire, '2025', await bearer()).open();
      await SHARED.call(guest);
      await wire.send('', guest.headers, { method: 'DELETE' });
      const reply = await guest.send(guest.message('ping'));
      expect(reply.status === 404, reply);
    },

    async "another's session"(client) {
      const message = client.message('ping');
      const reply = await client.wire.send(message, { ...client.headers, ...(await bearer()) });
      expect(reply.status === 404, reply);
    },

    'abandoned session': async ({ wire }) =>
      SHARED.call(await new Client(wire, '2025', await bearer()).open()),
  },

  2026: {
    ...SHARED,

    // Without a session, to go away is the way to cancel.
    async disconnect(client) {
      const job = await begin(client, LONG_MS);
      job.leave();
      await expectAborted(client, job);
    },

    async 'wrong header'(client) {
      const message = call(client, LOOKUP, {});
      const reply = await client.wire.send(message, {
        ...client.headersFor(message),
        'mcp-name': 'jobs_wait',
      });
      expect(reply.status === 400 && reply.answer?.error, reply);
    },
  },
};
