// What a mounted server gives one caller in several profiles, over the connection that they all share.
import { expect, test } from 'vitest';
import { allOf, modern } from '../../support/clients.js';
import { startFake, text, tool } from '../mount/fake.js';
import { as, eventually, mount, TWO_KEYS } from '../mount/gateway.js';
import { call } from './support.js';

const ANN = as('ann');
const only = (...include: string[]) => ({ tools: { include } });

test('fifty profiles share one connection to a server, or one for each caller', async () => {
  const [shared, own] = await Promise.all([startFake(), startFake()]);
  const names = Array.from({ length: 50 }, (_, index) => `team${index}`);
  const profiles = Object.fromEntries(names.map((name) => [name, only('*_work')]));
  const servers = { shared: { url: shared.url }, own: { url: own.url, perCaller: true } };
  const { url } = await mount(servers, { ...TWO_KEYS, profiles }, ANN);

  await Promise.all(
    names
      .slice(-6)
      .flatMap((name, index) =>
        Object.keys(servers).map((server) =>
          call(`${url}/${name}`, `${server}_work`, index % 2 ? ANN : as('bob')),
        ),
      ),
  );

  expect([shared, own].map((fake) => fake.got('tools/call').length)).toEqual([6, 6]);
  expect([shared, own].map((fake) => fake.got('initialize').length)).toEqual([1, 3]);
});

test('a link opens in the profile where it was given, and on the main endpoint', async () => {
  const fake = await startFake({
    'tools/call': ({ arguments: { uri } }) => ({ content: [{ type: 'resource_link', uri, name: 'a' }] }),
    'resources/read': ({ uri }) => ({ contents: [{ uri, text: 'linked' }] }),
  });
  const profiles = { one: only('up_*'), two: only('up_*') };
  const { url } = await mount({ up: { url: fake.url } }, { ...TWO_KEYS, profiles }, ANN);
  const endpoints = [url, `${url}/one`, `${url}/two`];
  const opens = (uri: string) =>
    Promise.all(
      endpoints.map(async (at) => 'result' in (await modern(at).ask('resources/read', { uri }, ANN))),
    );

  await call(url, 'up_work', ANN, { uri: 'a://wide' });
  await call(`${url}/one`, 'up_work', ANN, { uri: 'a://narrow' });
  expect(await opens('a://wide')).toEqual([true, false, false]);
  expect(await opens('a://narrow')).toEqual([true, true, false]);
  await call(`${url}/two`, 'up_work', ANN, { uri: 'a://narrow' });
  expect(await opens('a://narrow')).toEqual([true, true, true]);
});

test('a question or log line that names no call goes only to a profile with every tool that was used', async () => {
  const fake = await startFake({
    'tools/list': () => ({ tools: [tool('work'), tool('pay')] }),
    'tools/call': async ({ name }, peer) => {
      if (name === 'pay') return text('paid');
      fake.notify('notifications/message', { level: 'error', data: 'About the payment' });
      const question = { message: 'Pay more?', requestedSchema: { type: 'object', properties: {} } };
      return text((await peer.ask('elicitation/create', question, true)).result);
    },
  });
  const profiles = { desk: only('up_work'), finance: only('up_*') };
  const { url } = await mount({ up: { url: fake.url } }, { ...TWO_KEYS, profiles }, ANN);
  const work = { name: 'up_work', _meta: { 'io.modelcontextprotocol/logLevel': 'info' } };
  const heardAt = async (at: string) =>
    JSON.stringify(await allOf(modern(at, { elicitation: {} }).send('tools/call', work, ANN)));
  await call(url, 'up_pay', ANN);
  await eventually(() => expect(fake.isStreaming()).toBe(true));

  expect(await heardAt(`${url}/desk`)).not.toMatch(/payment|Pay more/);
  expect(await heardAt(`${url}/finance`)).toMatch(/payment.*Pay more/);
});
