import { expect, it } from 'vitest';
import { startFake, text, tool } from '../mount/fake.js';
import { person, startCompany } from './support.js';
import { startUpstream } from './upstream.js';

it('a mounted server is found by its challenge, and is called as each person until they disconnect', async () => {
  const issuer = await startUpstream();
  const loginOf = (authorization = '') => issuer.accessTokens.get(authorization.slice(7))?.login;
  const challenge = { 'www-authenticate': `Bearer resource_metadata="${issuer.origin}/about"` };
  const server = await startFake(
    {
      'tools/list': () => ({ tools: [tool('use')] }),
      'tools/call': (_, { response }) => text(loginOf(response.req.headers.authorization)),
    },
    ({ method, headers }, response) =>
      method === 'GET'
        ? response.writeHead(405).end()
        : !loginOf(headers.authorization) && response.writeHead(401, challenge).end(),
  );
  issuer.url = server.url;
  const { url } = await startCompany([], {
    mcpServers: { crm: { url: server.url, oauth: { perUser: true } } },
  });
  const [clerk, manager] = [person(url, 'clerk'), person(url, 'manager')];
  await clerk.connect('first');
  await manager.connect('second');
  expect([await clerk.call(), await manager.call()]).toEqual(['first', 'second']);
  issuer.accessTokens.clear();
  expect(await clerk.call()).toBe('first');
  await clerk.browser.submit(await clerk.account(), {}, 'Disconnect');
  expect([await clerk.call(), await manager.call()]).toEqual([
    expect.stringContaining('/account/connect'),
    'second',
  ]);
});
