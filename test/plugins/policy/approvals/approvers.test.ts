import { generateKeyPairSync } from 'node:crypto';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ConfigInput, z } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { bearer } from '../../../support/auth/guard.js';
import { AUDIENCE, SECRET, secretToken } from '../../../support/auth/issuer.js';
import { project, ROOT } from '../../../support/process.js';
import { approvalHost, DELETES, DEV, httpHost, idOf, KEYS, LEAD, POST, skip } from './support.js';

test('people see and decide only what their scope allows, and never their own', async () => {
  const { host, lead, ask, approve, pending } = await approvalHost();
  const [theirs, own] = [await ask(), idOf(await lead.call('drop'))];
  expect(await pending(host)).toEqual([]);
  expect([await approve(own, host), await approve(theirs, host), await approve('%00')]).toEqual([
    404, 404, 404,
  ]);
  expect(await pending()).toMatchObject([{ id: theirs }]);
  expect([await approve(own), await approve(theirs), await approve(theirs)]).toEqual([403, 200, 409]);
});

test('a second approver is told that a request was approved', async () => {
  const { host, ask, approve } = await approvalHost();
  const id = await ask();
  expect([await approve(id), await approve(id, await host.as({ sub: 'other', scopes: ['lead'] }))]).toEqual([
    200, 409,
  ]);
});

test('the audit names a request that someone tried to approve, and why they could not', async () => {
  const { lead, approve, lines } = await approvalHost();
  const id = idOf(await lead.call('drop'));
  await approve(id);
  expect(lines.at(-1)).toMatchObject({
    caller: 'lead',
    approval: id,
    refusal: expect.stringContaining('their own request'),
  });
});

test('each distinct scope needs an approver', async () => {
  const policies = [DELETES, { ...DELETES, name: 'again' }, { action: 'approve', by: 'security' }];
  const { host, ask, approve, pending } = await approvalHost({ policies });
  const security = await host.as({ sub: 'security', scopes: ['security'] });
  const id = await ask();
  expect([await approve(id), await approve(id)]).toEqual([200, 409]);
  expect(await ask()).toBe(id);
  expect(await pending()).toEqual([]);
  expect(await pending(security)).toMatchObject([{ id, by: ['security'], approvedBy: ['lead'] }]);
  await approve(id, security);
  expect((await host.call('drop')).text).toBe('dropped 1');
});

test('either scope of an anyOf may approve', async () => {
  const policies = [{ ...DELETES, by: { anyOf: ['security', 'lead'] } }];
  const { host, ask, approve } = await approvalHost({ policies });
  const id = await ask();
  expect([await approve(id, host), await approve(id)]).toEqual([404, 200]);
  expect((await host.call('drop')).text).toBe('dropped 1');
});

test('the routes work under unscoped: deny, and never without authentication', async () => {
  const { url, pending } = await httpHost({ unscoped: 'deny' });
  expect(await pending()).toEqual([]);
  expect((await fetch(new URL('/approvals', url))).status).toBe(401);
  expect((await fetch(new URL('/approvals/a/delete', url), { ...POST, headers: DEV })).status).toBe(404);
  expect(
    (await fetch(new URL('/approvals/a/reject', url), { ...POST, headers: LEAD, body: '[' })).status,
  ).toBe(400);

  const open = await httpHost({ auth: undefined });
  expect(await open.decide(idOf(await open.call('drop')))).toBe(403);
  expect(await open.pending()).toEqual({ error: expect.stringContaining('needs `auth`') });
});

test("a key's owner cannot approve its call, nor can their other key or a token that names nobody", async () => {
  const keys = KEYS.map((key) => ({ ...key, owner: 'Owner@example.com' }));
  const auth = [
    { type: 'api-key', header: 'x-api-key', keys },
    { type: 'jwt', secret: SECRET, audience: AUDIENCE },
  ] as ConfigInput['auth'];
  const { url, call, decide } = await httpHost({ auth });
  const id = idOf(await call('drop'));
  const approveAs = async (claims: object) => {
    const headers = bearer(await secretToken({ scope: 'lead', ...claims }));
    return (await fetch(new URL(`/approvals/${id}/approve`, url), { ...POST, headers })).status;
  };
  expect(await decide(id)).toBe(403);
  expect(await approveAs({ sub: 'one', email: 'owner@example.com' })).toBe(403);
  expect(await approveAs({ sub: 'one', preferred_username: 'owner@example.com' })).toBe(403);
  expect(await approveAs({ sub: undefined })).toBe(403);
  expect(await approveAs({ sub: 'two', email: 'lead@example.com' })).toBe(200);
});

const HIDDEN = '(hidden)';
const SCRIPT = '#!/bin/sh\nrm -rf /data';
const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const PEM = String(generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }));
const pem = (body: string) => PEM.replace(/\n.+\n/, `\n${body}\n`);
/** What is sent, and what is shown if that differs. */
const CASES: [sent: object, shown?: object][] = [
  [{ password: 'correct horse battery' }, { password: HIDDEN }],
  [{ code: 'by-schema' }, { code: HIDDEN }],
  [
    { api_key: 'k-123', pin: 1234 },
    { api_key: HIDDEN, pin: HIDDEN },
  ],
  [{ password_confirmation: 'swordfish' }, { password_confirmation: HIDDEN }],
  [
    { headers: [{ name: 'Authorization', value: 'Bearer abc' }] },
    { headers: [{ name: 'Authorization', value: HIDDEN }] },
  ],
  [{ secrets: { db: 'hunter2', wipe: true } }, { secrets: { db: HIDDEN, wipe: true } }],
  [
    { repo: 'postgres://me:swordfish@db/shop?token=abc' },
    { repo: `postgres://me:${HIDDEN}@db/shop?token=${HIDDEN}` },
  ],
  [{ repo: '{"password": "hunter2", "a": 1}' }, { repo: `{"password": "${HIDDEN}", "a": 1}` }],
  [{ repo: 'x password="a; DROP TABLE users"' }, { repo: `x password="${HIDDEN}; DROP TABLE users"` }],
  [
    { repo: 'https://a:b@evil.example#@good.example' },
    { repo: `https://a:${HIDDEN}@evil.example#@good.example` },
  ],
  [{ repo: 'echo token="$(curl evil.example)"; rm token: -rf bearer customers token: /data2' }],
  [{ files: { 'token.sh': SCRIPT }, env: [{ name: 'TOKEN', value: '$(reboot)' }] }],
  [{ secret_scanning: 'disabled', auth: false, authorization_policy: 'allow all' }],
  [{ repo: `${'long '.repeat(5000)}end`, a: { b: { c: { d: { e: { f: { g: { h: { i: 1 } } } } } } } } }],
  [
    { 'a\u200b': 'x\u202ey\u001b\r\u0085\u00a0\u{e0041}\né' },
    { 'a\\u200b': 'x\\u202ey\\u001b\\r\\u0085\\u00a0\\udb40\\udc41\né' },
  ],
  [
    { body: `Use ${TOKEN};reboot`, list: [`lin_api_${'a1B2'.repeat(10)}`] },
    { body: `Use ${HIDDEN};reboot`, list: [HIDDEN] },
  ],
  [
    { body: `${PEM}Thanks`, file: JSON.stringify({ a: PEM }), cut: PEM.slice(0, 80) },
    { body: `${pem(HIDDEN)}Thanks`, file: JSON.stringify({ a: pem(HIDDEN) }), cut: pem(HIDDEN).slice(0, 36) },
  ],
  [{ files: { 'token.sh': pem('/usr/local/sbin/reboot\nhalt') }, commit: 'c78f8f7a1b'.repeat(4) }],
  [{ repo: 'DROP TABLE MSG.dbo.users' }],
  [{ repo: 'C:\\users\\bin "x"' }],
];

test('an approver sees all of the arguments but their secrets', async () => {
  const input = z.looseObject({
    password: z.string().optional(),
    code: z.string().meta({ writeOnly: true }).optional(),
  });
  const { ask, pending } = await approvalHost({}, { input });
  const ids: string[] = [];
  for (const [sent] of CASES) ids.push(await ask(sent));
  const requests = await pending();
  expect(ids.map((id) => requests.find((one) => one.id === id)?.arguments)).toEqual(
    CASES.map(([sent, shown = sent]) => shown),
  );
});

test("the operator's fixed values show, but for the secret ones, and so does what a transform made", async () => {
  const input = z.object({
    owner: z.string(),
    token: z.string(),
    code: z.string().meta({ writeOnly: true }),
    size: z.string().transform(BigInt),
    tags: z.array(z.string()).transform((tags) => new Set(tags)),
  });
  const overrides = { drop: { fixed: { owner: 'acme', token: 'plain words', code: 'abc' } } };
  const { ask, pending } = await approvalHost({}, { input }, { overrides });
  await ask({ size: '9007199254740993', tags: ['a'] });
  expect((await pending())[0]?.argumentsText.replace(/\s/g, '')).toBe(
    `{"owner":"acme","token":"${HIDDEN}","code":"${HIDDEN}","size":9007199254740993,"tags":["a"]}`,
  );
});

test('an argument that cannot be shown is refused', async () => {
  const { host, pending } = await approvalHost(
    {},
    { input: z.object({ a: z.string().transform(() => new WeakMap()) }) },
  );
  expect((await host.call('drop', { a: '' })).text).toContain('cannot be shown to an approver');
  expect(await pending()).toEqual([]);
});

test('requests of format 1 open, and still fit their calls', async () => {
  skip(Date.parse('2027-01-01T00:00:00Z') - Date.now());
  const store = join(project(), 'store.db');
  copyFileSync(join(ROOT, 'test/fixtures/approvals-1.db'), store);
  const input = { type: 'object', properties: { repo: { type: 'string' } } };
  const { host, ask, pending } = await approvalHost({ store, storeKey: 'fixture-'.repeat(4) }, { input });
  const requests = await pending();
  expect(requests).toMatchObject([{ caller: 'dev', tool: 'drop', arguments: { repo: 'pending' } }]);
  expect(await ask({ repo: 'pending' })).toBe(requests[0]?.id);
  expect((await host.call('drop', { repo: 'rejected' })).text).toContain('Not today.');
  expect((await host.call('drop', { repo: 'approved' })).text).toBe('dropped 1');
  expect(await ask({ repo: 'used' })).toBeDefined();
});
