import { afterAll, describe, expect, it } from 'vitest';
import { createGuard, type Guard, METADATA_PATH, resourceInfoFor } from '../../core/auth/index.js';
import type { PublicAddress } from '../../core/config/address.js';
import { authSchema } from '../../core/config/auth.js';
import { bearer } from '../support/auth/guard.js';
import { Issuer } from '../support/auth/issuer.js';
import { recordingLog } from '../support/auth/log.js';

const OWN = 'http://host.test';
const PROXY = 'https://proxy.test';
const issuer = await Issuer.start();
afterAll(issuer.close);

async function guardAt(http: PublicAddress, settings: object) {
  const auth = authSchema.parse({ type: 'oauth', issuer: issuer.url, audience: 'api', ...settings });
  return (await createGuard(auth, recordingLog().log, http)) as Guard;
}

describe('the resource that the metadata names', () => {
  it.each<[Partial<PublicAddress>, string | undefined, string, string]>([
    [{}, undefined, `${METADATA_PATH}/mcp`, `${OWN}/mcp`],
    [{}, undefined, METADATA_PATH, `${OWN}/mcp`],
    [{}, undefined, '/sse', `${OWN}/sse`],
    [{}, undefined, '/messages?sessionId=1', `${OWN}/sse`],
    [{}, undefined, `${METADATA_PATH}/sse`, `${OWN}/sse`],
    [{ sse: false }, undefined, `${METADATA_PATH}/sse`, `${OWN}/mcp`],
    [{ path: '/v1/messages' }, undefined, '/v1/messages', `${OWN}/v1/messages`],
    [{ publicUrl: `${PROXY}/team` }, undefined, `${METADATA_PATH}/team/sse`, `${PROXY}/team/sse`],
    [{ publicUrl: `${PROXY}/agents/orders` }, undefined, '/mcp', `${PROXY}/agents/orders/mcp`],
    [{ endpointUrl: `${PROXY}/agents/orders` }, undefined, '/mcp', `${PROXY}/agents/orders`],
    [{ endpointUrl: `${PROXY}/agents/orders` }, undefined, '/sse', `${PROXY}/sse`],
    [{}, `${PROXY}/team/mcp`, '/sse', `${PROXY}/team/sse`],
    [{}, PROXY, '/sse', PROXY],
  ])('with %j and auth.resourceUrl %s, at %s, is %s', async (settings, resourceUrl, path, resource) => {
    const http = { path: '/mcp', sse: true, ...settings };
    const guard = await guardAt(http, { resourceUrl });
    expect(guard.metadata(resourceInfoFor(http, OWN + path, []))).toMatchObject({ resource });
  });
});

describe('a token for the HTTP+SSE endpoint', () => {
  it.each<[Partial<PublicAddress>, string, string, boolean]>([
    [{}, `${PROXY}/mcp`, `${PROXY}/sse`, true],
    [{ publicUrl: `${PROXY}/team` }, `${PROXY}/team/mcp`, `${PROXY}/team/sse`, true],
    [{ publicUrl: `${PROXY}/team` }, `${PROXY}/team/mcp`, `${PROXY}/sse`, false],
    [{ sse: false }, `${PROXY}/mcp`, `${PROXY}/sse`, false],
    [{}, `${PROXY}/mcp`, `${OWN}/sse`, false],
    [{}, `${PROXY}/api`, `${PROXY}/api/sse`, false],
  ])('with %j and the audience %s: %s passes: %s', async (settings, audience, aud, passes) => {
    const http = { path: '/mcp', sse: true, ...settings };
    const guard = await guardAt(http, { audience });
    const headers = new Headers(bearer(await issuer.token({ aud })));
    expect(
      'tokenInfo' in (await guard.authenticate(headers, () => resourceInfoFor(http, `${OWN}/sse`, []))),
    ).toBe(passes);
  });
});
