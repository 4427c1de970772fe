// The guide's recipes for providers that cannot be run here. This shows only that the host takes their configs.
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { freePort, listen } from '../support/auth/sockets.js';
import { Host, recipe } from './host.js';

const VARIABLES = ['TENANT_ID', 'OIDC_ID', 'OIDC_SECRET', 'WIKI_ID', 'SERVICE_ID', 'SERVICE_SECRET'];

test.each([
  ['Entra ID', 'https://login.microsoftonline.com'],
  ['Okta', 'https://company.okta.com'],
  ['Google', 'https://accounts.google.com'],
])('the host starts with the config for %s', async (heading, issuer) => {
  const nothing = await listen(createServer((_, response) => response.writeHead(404).end()));
  onTestFinished(nothing.close);
  const local = `http://127.0.0.1:${nothing.port}`;
  const [first, more] = recipe(heading, { [issuer]: local, 'https://wiki.example.com': local });
  const config = { ...first, ...more, auth: { ...first?.auth, ...more?.auth } };
  const port = await freePort();
  const base = `http://127.0.0.1:${port}`;
  const host = new Host(port, base, config, Object.fromEntries(VARIABLES.map((name) => [name, `a-${name}`])));
  onTestFinished(() => host.remove());
  await host.start();
  const metadata = await fetch(`${base}/.well-known/oauth-authorization-server`);
  expect(await metadata.json()).toMatchObject({ issuer: base });
});
