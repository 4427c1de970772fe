import { afterAll, describe, expect, it } from 'vitest';
import { Certificates } from '../support/auth/certificates.js';
import { bearer, challengeOf } from '../support/auth/guard.js';
import { fetchTrusting } from '../support/auth/https.js';
import { callText, connect, ERAS, message, post, serveVault } from '../support/auth/wire.js';

const files = new Certificates().withRsa();
afterAll(() => files.remove());

// Only the root is trusted, so the host has to send the middle certificate too.
const secureFetch = fetchTrusting(files.text('root.crt'));
const tls = { cert: files.path('ec-chain.crt'), key: Buffer.from(files.text('ec.key')).toString('base64') };

describe('a host with http.tls', () => {
  it.each(ERAS)('serves a call over HTTPS (%s)', async (era) => {
    const url = await serveVault({ auth: { type: 'api-key', secret: 'k' }, http: { tls } });
    expect(url).toMatch(/^https:/);
    expect(await callText(await connect(era, url, bearer('k'), secureFetch), 'vault_peek')).toBe('gold');
  });

  it('points to its metadata with https, and does not speak plain HTTP', async () => {
    const auth = { type: 'oauth', issuer: 'https://login.invalid', audience: 'api' } as const;
    const url = await serveVault({ auth, http: { tls } });
    const { resource_metadata = '' } = challengeOf(await post(url, message('ping'), {}, secureFetch));
    expect(await (await secureFetch(resource_metadata)).json()).toMatchObject({ resource: url });
    await expect(fetch(url.replace('https:', 'http:'))).rejects.toThrow('fetch failed');
  });

  it("does not start with another certificate's key", async () => {
    await expect(serveVault({ http: { tls: { ...tls, key: files.path('rsa.key') } } })).rejects.toMatchObject(
      {
        code: 'config',
        message: expect.stringContaining('does not match'),
      },
    );
  });
});
