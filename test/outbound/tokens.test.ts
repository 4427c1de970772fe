import { requestTokens } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { answer, type Received, startApi } from '../plugins/openapi/support.js';

const CLIENT = { client_id: 'app', client_secret: 'q8Zk+3vT/9xw==' };
const GRANT = { grant_type: 'client_credentials' };
const ISSUED = { access_token: 'issued' };

const startIssuer = (accepts: (request: Received) => boolean) =>
  startApi((request, response) =>
    (accepts(request) ? answer(ISSUED) : answer({ error: 'invalid_client' }, 401))(request, response),
  );

test.each([307, 308])('a token request follows a %i within the origin, and to no other', async (status) => {
  const other = await startIssuer(() => true);
  const issuer = await startApi((request, response) => {
    const location = { '/token': '/token/', '/away': other.url }[request.url];
    (location ? answer('', status, { location }) : answer(ISSUED))(request, response);
  });
  const ask = (path: string) => requestTokens({ token_endpoint: issuer.url + path }, CLIENT, GRANT);

  expect(await ask('/token')).toMatchObject(ISSUED);
  expect(issuer.last()).toMatchObject({ method: 'POST', body: 'grant_type=client_credentials' });
  await expect(ask('/away')).rejects.toThrow(`it answered ${status}`);
  expect(other.requests).toEqual([]);
});

test('a server that takes only Basic, and does not decode it, gets the secret as it is', async () => {
  const raw = `Basic ${btoa(`app:${CLIENT.client_secret}`)}`;
  const { url } = await startIssuer(({ headers }) => headers.authorization === raw);

  expect(await requestTokens({ token_endpoint: url }, CLIENT, GRANT)).toMatchObject(ISSUED);
});

test.each([
  [['client_secret_post'], true, 1],
  [['none', 'client_secret_post'], true, 2],
  [['none', 'client_secret_post'], false, 1],
])(
  'a public client with an issued secret, where %j is declared and it is wanted: %s',
  async (methods, isWanted, tries) => {
    const issuer = await startIssuer(({ body }) => body.includes('client_secret=') === isWanted);
    const server = { token_endpoint: issuer.url, token_endpoint_auth_methods_supported: methods };

    expect(
      await requestTokens(server, { ...CLIENT, token_endpoint_auth_method: 'none' }, GRANT),
    ).toMatchObject(ISSUED);
    expect(issuer.requests).toHaveLength(tries);
  },
);
