// Who would lose which tool. None of this needs arguments.
import { join } from 'node:path';
import { type ConfigInput, z } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { runInProcess } from '../../../cli/in-process.js';
import { secretToken } from '../../../support/auth/issuer.js';
import { connectSecond, modern } from '../../../support/clients.js';
import { project } from '../../../support/process.js';
import { source, tool } from '../../../support/test-host.js';
import { configFile, JWT, keys, record, secretOf, send, shop } from './support.js';

const [ann, bob] = [secretOf('ann'), secretOf('bob')];
const store = shop(
  tool('read', { annotations: { readOnlyHint: true } }),
  tool('write', { scopes: ['write'] }),
);
const entry = (more: object) => ({ plugins: [{ use: store, ...more }] });

test('it names each caller who would lose a tool, and why', async () => {
  const config = { plugins: [store], auth: keys({ ann: ['write'], bob: [] }), profiles: { small: {} } };
  const { plan } = await record(config, [
    { name: 'write', as: ann },
    { name: 'write', as: ann },
    { name: 'read', as: bob, profile: 'small' },
    // These two were refused already.
    { name: 'write', as: bob },
    { name: 'wrte', as: ann },
  ]);
  const cases: [ConfigInput, rows: string[], reason?: string][] = [
    [{}, []],
    [{ auth: undefined }, []],
    [
      { auth: keys({ ann: [], bob: [] }) },
      ['ann write 2 forbidden'],
      'The caller lacks the scope write, which the tool needs.',
    ],
    [{ auth: keys({ ann: ['all'], bob: [] }, { impliedScopes: { all: ['write'] } }) }, []],
    [{ auth: keys({ ann: ['write'] }) }, ['bob read 1 forbidden'], '`auth` has no key named "bob".'],
    [
      { auth: keys({ ann: ['write'], bob: [] }, { requiredScopes: ['write'] }) },
      ['bob read 1 forbidden'],
      'requiredScopes',
    ],
    [entry({ overrides: { read: { scopes: { anyOf: ['a', 'b'] } } } }), ['bob read 1 forbidden'], '(a or b)'],
    [{ unscoped: 'deny' }, ['bob read 1 not_found'], '`unscoped` is deny'],
    [{ profiles: undefined }, ['bob read 1 not_found'], 'There is no profile "small".'],
    [
      { profiles: { small: { scopes: ['write'] } } },
      ['bob read 1 forbidden'],
      'which the profile "small" needs',
    ],
    [
      { profiles: { small: { tools: { exclude: ['read'] } } } },
      ['bob read 1 not_found'],
      '"small" does not have it',
    ],
    [entry({ overrides: { read: { name: 'look' } } }), ['bob read 1 not_found'], 'It is now called look.'],
    [
      entry({ tools: { exclude: ['read'] } }),
      ['bob read 1 not_found'],
      'The `tools` filter of "shop" leaves it out.',
    ],
    [{ tools: { readOnly: true } }, ['ann write 2 not_found'], "The config's `tools` filter"],
    [{ plugins: [] }, ['ann write 2 not_found', 'bob read 1 not_found'], 'no longer has "shop"'],
    [
      { policies: [{ name: 'freeze', tools: ['write'], action: 'deny' }] },
      ['ann write 2 denied'],
      '"freeze" denies it',
    ],
    [
      { policies: [{ action: 'approve', by: 'lead', when: 'caller.name == "bob"' }] },
      ['bob read 1 needs_approval'],
      'lead',
    ],
    [{ policies: [{ action: 'deny', mode: 'warn' }, { action: 'confirm' }] }, []],
  ];

  for (const [changes, rows, reason] of cases) {
    const found = await plan(changes);
    expect(found, JSON.stringify(changes)).toMatchObject({
      rows,
      unjudged: 0,
      calls: 5,
      status: Math.sign(rows.length),
    });
    if (reason) expect(found.reasons[0]).toContain(reason);
  }
});

test("a token has the scopes that it had, under the new config's implied scopes, and only the claims that were kept", async () => {
  const auth = { ...JWT, impliedScopes: { admin: ['write'] } };
  const as = await secretToken({
    sub: 'u1',
    iss: 'https://id.example.com',
    scope: 'admin',
    email: 'lead@example.com',
    team: 'ops',
    org: { id: 7 },
  });
  const { plan } = await record({ plugins: [store], auth, audit: { claims: ['team', 'region', 'org.id'] } }, [
    { name: 'write', as },
  ]);
  const denying = (when: string) => plan({ policies: [{ name: 'p', action: 'deny', when }] });
  const denied = { rows: ['u1 write 1 denied'], unjudged: 0 };

  expect((await plan({ auth: JWT })).changes).toMatchObject([
    { caller: 'u1', callerName: 'lead@example.com', effect: 'forbidden' },
  ]);
  expect((await plan({ auth: { ...auth, issuer: 'https://other.example.com' } })).reasons).toEqual([
    '`auth` takes no tokens from https://id.example.com.',
  ]);
  expect(await denying('"write" in caller.scopes')).toMatchObject(denied);
  expect(await denying('caller.claims.team == "ops" && caller.claims.org.id == 7')).toMatchObject(denied);
  expect(await denying('!("region" in caller.claims)')).toMatchObject(denied);
  expect(await denying('caller.claims.team == "ops" || caller.claims.level > 3')).toMatchObject(denied);
  expect(await denying('!has(caller.claims.level)')).toMatchObject({
    rows: [],
    unjudged: 1,
    status: 0,
    doubts: [
      'The policy "p" reads the claim "level", which was not kept. To judge later calls, add level to `audit.claims`.',
    ],
  });
  expect(await denying('size(caller.claims) > 1')).toMatchObject({ rows: [], unjudged: 1 });
});

test('a token gets its scopes from the new `scopeClaims`, and a claim that was not kept matters only where a scope does', async () => {
  const from = (...scopeClaims: string[]) => ({ auth: { ...JWT, scopeClaims } });
  const as = await secretToken({ sub: 'u1', groups: ['write'], teams: ['ops'], roles: ['write'] });
  const { plan } = await record({ plugins: [store], ...from('groups'), audit: { claims: ['teams'] } }, [
    { name: 'write', as },
    { name: 'read', as },
  ]);
  const policies = [
    {
      name: 'p',
      action: 'deny',
      when: 'tool.name == "read" && caller.name == "u1" && "ops" in caller.scopes',
    },
  ];

  expect(await plan(from('teams'))).toMatchObject({ rows: ['u1 write 1 forbidden'], unjudged: 0 });
  expect(await plan(from('roles'))).toMatchObject({
    rows: [],
    unjudged: 1,
    doubts: [expect.stringContaining('the claim "roles"')],
  });
  expect(await plan({ ...from('groups', 'teams'), policies })).toMatchObject({
    rows: ['u1 read 1 denied'],
    unjudged: 0,
  });
  expect(await plan({ ...from('groups', 'roles'), policies })).toMatchObject({
    rows: [],
    unjudged: 1,
    doubts: [expect.stringContaining(`"p" reads the caller's scopes`)],
  });
});

test('calls without credentials are forbidden once there is auth', async () => {
  const { plan } = await record({ plugins: [store] }, [{ name: 'read' }]);

  expect((await plan({ auth: JWT })).rows).toEqual(['anonymous read 1 forbidden']);
});

test('revoking a managed key or blocking its holder is no change of the config, and dropping `managed` is one', async () => {
  const folder = project();
  const config = {
    plugins: [store],
    auth: keys({ ann: [] }, { managed: true }),
    store: join(folder, 'state.db'),
  };
  const cli = (...args: string[]) => runInProcess([...args, '--config', configFile(folder, config)]);
  const as = (await cli('keys', 'add', 'ci', '--scopes', 'write')).stdout.trim();
  const { plan } = await record(config, [
    { name: 'write', as },
    { name: 'read', as: ann },
  ]);
  const unmanaged = { auth: keys({ ann: [] }) };
  expect((await plan(unmanaged)).rows).toEqual(['ci write 1 forbidden']);
  expect([(await cli('keys', 'revoke', 'ci')).status, (await cli('block', 'ann')).status]).toEqual([0, 0]);

  expect(await plan()).toMatchObject({ rows: [], unjudged: 0, calls: 2 });
  // A revoked key has nothing to lose.
  expect((await plan(unmanaged)).rows).toEqual([]);
  expect((await plan(entry({ overrides: { write: { scopes: ['admin'] } } }))).rows).toEqual([]);
});

test('a call with questions, a task and an inner call each count once', async () => {
  const plugin = shop(
    tool('ask', { run: async (_, ctx) => `${await ctx.confirm('One?')} ${await ctx.confirm('Two?')}` }),
    tool('slow', { task: 'required' }),
    tool('inner', { input: z.object({}) }),
  );
  const { plan } = await record({ plugins: [plugin], search: true }, async (url) => {
    const client = await connectSecond(url, { elicitation: {} });
    client.setRequestHandler('elicitation/create', async () => ({
      action: 'accept',
      content: { confirm: true },
    }));
    await client.callTool({ name: 'ask' });
    await client.close();
    await send(url, { name: 'call_tool', args: { name: 'inner' } });
    const tasks = modern(url, { extensions: { 'io.modelcontextprotocol/tasks': {} } });
    const { taskId } = (await tasks.ask('tools/call', { name: 'slow' })).result;
    const status = async () =>
      (await tasks.ask('tasks/get', { taskId }, { 'mcp-name': taskId })).result.status;
    await expect.poll(status).toBe('completed');
  });

  expect((await plan({ policies: [{ action: 'deny' }] })).rows).toEqual(
    ['ask', 'inner', 'slow'].map((name) => `anonymous ${name} 1 denied`),
  );
});

test('a call that was denied, needed an approval or met the rate limit is no change under the same config', async () => {
  const policies = [
    { tools: ['write'], action: 'approve', by: 'lead' },
    { tools: ['read'], action: 'deny' },
  ];
  const { plan } = await record(
    { plugins: [store], auth: keys({ ann: ['write'] }), policies, limits: { callsPerMinute: 2 } },
    [
      { name: 'write', as: ann },
      { name: 'read', as: ann },
      { name: 'read', as: ann },
    ],
  );

  expect(await plan()).toMatchObject({ rows: [], unjudged: 0, calls: 3 });
  expect((await plan({ policies: [{ action: 'deny' }] })).changes).toMatchObject([
    { tool: 'write', effect: 'denied', reasons: [{ was: 'needs_approval' }] },
  ]);
  // To approve what was denied takes nothing from anyone.
  expect((await plan({ policies: [{ action: 'approve', by: 'lead' }] })).rows).toEqual([]);
});

test('the calls of a server that is down are unjudged, and the plan does not pass', async () => {
  const crm = source('crm', { tools: [tool('find')] }, { foreign: true });
  const { plan, run } = await record({ plugins: [store, crm.plugin] }, [
    { name: 'crm_find' },
    { name: 'read' },
  ]);
  const down = { plugins: [store], mcpServers: { crm: { command: process.execPath, args: ['-e', ''] } } };
  const withSource = (publication: object) => ({
    plugins: [store, source('crm', publication, { foreign: true }).plugin],
  });
  const nobodys = { entries: new Set(), hasInstructions: false };

  const found = await plan(down);
  expect(found).toMatchObject({ rows: [], unjudged: 1, isIncomplete: true, status: 2 });
  expect(found.doubts[0]).toMatch(/^"crm" could not list its tools: /);
  expect((await run(withSource({ withheld: [{ name: '*', reason: 'It timed out.' }] }))).stdout).toContain(
    'Plan incomplete',
  );
  expect(
    await plan(withSource({ tools: [tool('find')], audience: { select: () => nobodys } })),
  ).toMatchObject({ rows: [], unjudged: 1 });
  expect(await plan(withSource({ tools: [tool('other')] }))).toMatchObject({
    rows: ['anonymous crm_find 1 not_found'],
    unjudged: 0,
  });
});

test('a tool that the lock would withhold is not found', async () => {
  const publication = { tools: [tool('find', { description: 'Finds a customer by name.' })] };
  const plugins = [source('crm', publication, { foreign: true }).plugin];
  const { store, folder } = await record({ plugins }, [{ name: 'crm_find' }]);
  const file = configFile(folder, { plugins, store });
  const cli = (command: string) => runInProcess([command, '--config', file]);
  expect([(await cli('lock')).status, (await cli('plan')).status]).toEqual([0, 0]);
  publication.tools = [tool('find', { description: 'Finds and deletes a customer.' })];

  expect((await cli('plan')).stdout).toMatch(
    /crm_find {2}not_found.*\n.*It is withheld: \[lock\] It differs from the lock file in description/,
  );
});
