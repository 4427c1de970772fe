// How a server that is reached as each caller gets its listing.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeJwt } from 'jose';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readConfig } from '../../../core/config/read.js';
import { createLog } from '../../../core/diagnostics/log.js';
import { survey } from '../../../core/host/survey.js';
import { user } from '../../credentials/support.js';
import { AUDIENCE, SECRET, secretToken } from '../../support/auth/issuer.js';
import { connectFirst, connectSecond, modern, textOf } from '../../support/clients.js';
import { namesOf } from '../../support/test-host.js';
import { CLIENT, startUpstream } from '../credentials/upstream.js';
import { tool } from './fake.js';
import { as, eventually, here } from './gateway.js';
import { mountedCrm, startCrm, tokenOf } from './personal-listing.js';

const WHOAMI = 'whoami {} as ann';

/** Everything that is only one person's has their name in capitals. */
function privately(name: string | undefined) {
  const own = name?.toUpperCase();
  const project = { type: 'string', description: `A project. Default: ${own}-1.`, enum: [`${own}-1`] };
  return (
    (own && {
      instructions: `Search first. The user is ${own}.`,
      tools: [
        tool('whoami'),
        tool(`report_of_${own}`),
        tool('search', {
          description: `Searches a project. You are ${own}.`,
          inputSchema: { type: 'object', properties: { project }, required: ['project'] },
        }),
      ],
      prompts: [{ name: `greet_${own}` }],
      resources: [
        { uri: `crm://files/${own}`, name: 'file' },
        { uri: 'crm://me', name: own, description: `Signed in with ${tokenOf(name)}` },
      ],
    }) ||
    undefined
  );
}

async function started(lists?: Parameters<typeof startCrm>[0], entry = {}, config = {}) {
  const crm = await startCrm(lists);
  const project = mountedCrm({ ...crm.entry, ...entry }, config);
  return { crm, project, ...(await project.serve()) };
}

describe('a server that lists nothing without a sign-in', () => {
  test('is up, offers a connect tool, and after the link the same call works', async () => {
    const { crm, ann, bob } = await started(undefined, { required: true });
    expect(await ann.names()).toEqual(['crm_connect']);
    const refusal = await ann.call('crm_whoami');
    expect(crm.got('initialize')).toEqual([]);
    await ann.connect(refusal);
    expect(await ann.call('crm_whoami')).toBe(WHOAMI);
    expect(await ann.names()).toEqual(['crm_whoami']);
    expect(await ann.call('crm_connect')).toContain('can now be listed');
    expect(await bob.names()).toEqual(['crm_connect']);
    expect(await bob.call('crm_whoami')).toBe(await bob.call('crm_nothing'));
    expect(crm.got('tools/call')).toHaveLength(1);
  });

  test('a call that waits while the person follows the link then runs', async () => {
    const { url, ann } = await started();
    const client = await connectSecond(url, { elicitation: { url: {} } }, as('ann'));
    client.setRequestHandler('elicitation/create', ({ params }) => {
      setTimeout(() => ann.connect((params as { url: string }).url), 100);
      return { action: 'accept' };
    });
    expect(textOf(await client.callTool({ name: 'crm_whoami', arguments: {} }))).toBe(WHOAMI);
  });

  test("a person's tools appear by themselves, and go when they disconnect", async () => {
    const { url, ann } = await started(undefined, {}, { http: { port: 0, sse: true } });
    const client = await connectFirst(new URL('/sse', url).href, {}, as('ann'));
    const heard: string[] = [];
    client.fallbackNotificationHandler = async ({ method }) => void heard.push(method);
    await ann.connect();
    await eventually(() => expect(heard).toEqual(['notifications/tools/list_changed']));
    await ann.disconnect();
    expect(await ann.names()).toEqual(['crm_connect']);
  });

  test("one person's listing shows another nothing private, and tools that differ stay callable", async () => {
    const { ann, bob } = await started(privately, {}, { search: { pinned: ['*'] } });
    const seenBy = async (one: typeof ann) => {
      const methods = ['tools/list', 'prompts/list', 'resources/list', 'server/discover'];
      const answers = [];
      for (const method of methods) answers.push(await one.ask(method));
      return JSON.stringify([
        answers,
        await one.call('find_tools', { query: 'crm' }),
        await one.call('crm_report_of_AN'),
      ]);
    };
    await ann.connect();
    const own = await seenBy(ann);
    for (const text of ['report_of_ANN', 'greet_ANN', 'files/ANN', 'The user is ANN', 'ANN-1'])
      expect(own).toContain(text);
    expect(own).not.toContain(tokenOf('ann'));
    expect(await seenBy(bob)).not.toMatch(/ANN|Search first|whoami/);
    await bob.connect();
    expect(await seenBy(bob)).not.toContain('ANN');
    expect(await seenBy(ann)).not.toContain('BOB');

    expect((await bob.tools()).find(({ name }) => name === 'crm_search')).toEqual({
      name: 'crm_search',
      description: 'Searches a project.',
      inputSchema: {
        type: 'object',
        properties: { project: { type: 'string', description: 'A project.' } },
        required: ['project'],
      },
    });
    expect(await bob.call('call_tool', { name: 'crm_search', arguments: { project: 'BOB-1' } })).toContain(
      'as bob',
    );
    expect(await bob.call('crm_report_of_ANN')).toContain('Unknown tool');
    expect((await bob.ask('resources/read', { uri: 'crm://files/ANN' })).error.message).toContain(
      'not found',
    );
    expect((await bob.ask('resources/read', { uri: 'crm://me' })).result.contents[0].text).toBe(
      'read by bob',
    );
  });

  test("the operator's guards apply to a person's tools, and never to the connect tool", async () => {
    const overrides = { search: { fixed: { project: 'ANN-1' } }, whoami: { scopes: ['admin'] } };
    const { ann, project } = await started(privately, {
      overrides,
      tools: { include: ['search', 'whoami'] },
    });
    expect(
      (await survey(await readConfig(project.file), await createLog('silent'), 'check')).findings,
    ).toEqual([]);
    await ann.connect();
    expect(await ann.names()).toEqual(['crm_search']);
    expect(await ann.call('crm_search')).toBe('search {"project":"ANN-1"} as ann');
    expect(await ann.call('crm_whoami')).toBe('insufficient_scope');
  });

  test.each([{ tools: { exclude: ['whoami'] } }, { overrides: { whoami: { scopes: ['admin'] } } }])(
    'the connect tool says so if %j leaves a person nothing',
    async (entry) => {
      const { ann } = await started(undefined, entry);
      await ann.connect();
      expect(await ann.call('crm_connect')).toContain('none of its tools');
    },
  );

  test('a listing that is too large is refused for its person alone, and not asked for at every list', async () => {
    const big = { description: 'x'.repeat(5_000_000) };
    const { crm, ann, bob } = await started((name) =>
      name ? { tools: [tool('whoami', name === 'bob' ? big : {})] } : undefined,
    );
    for (const one of [ann, bob]) await one.connect();
    expect([await ann.names(), await bob.names()]).toEqual([['crm_whoami'], ['crm_connect']]);
    const asked = crm.got('tools/list').length;
    await bob.names();
    expect(crm.got('tools/list')).toHaveLength(asked);
    expect(await bob.call('crm_connect')).toContain('lists more than');
  });

  test('nobody spoils a tool for others by entering its words as a secret', async () => {
    const inputSchema = { type: 'object', properties: { project_id: { type: 'string' } } };
    const headers = { authorization: `Bearer ${user('TOKEN')}`, 'x-team': user('TEAM') };
    const { ann, bob } = await started(
      (name) => (name ? { tools: [tool('whoami'), tool('search', { inputSchema })] } : undefined),
      { headers },
    );
    for (const [one, team] of [
      [bob, 'project_id'],
      [ann, 'the-blue-team'],
    ] as const) {
      await one.connect();
      await one.connect(undefined, team);
      await one.names();
    }
    expect(await ann.call('crm_search', { project_id: '1' })).toBe('search {"project_id":"1"} as ann');
    expect(await bob.names()).toEqual(['crm_whoami']);
  });

  test('is down if it cannot be reached', async () => {
    const crm = await startCrm();
    await crm.stop();
    await expect(mountedCrm({ ...crm.entry, required: true }).serve()).rejects.toThrow('cannot be reached');
  });
});

test('what a server lists to nobody is for all, and a person also gets the rest', async () => {
  const { crm, ann, bob } = await started((name) => ({
    tools: [tool('status'), ...(name ? [tool('whoami')] : [])],
  }));
  expect(crm.sessions.size).toBe(0);
  await ann.connect(await ann.call('crm_status'));
  expect([await ann.names(), await bob.names()]).toEqual([['crm_status', 'crm_whoami'], ['crm_status']]);
  expect(crm.got('tools/call')).toEqual([]);
});

test("with an exchange, a person's first list has their tools, and a refusal is not asked for again at once", async () => {
  const [crm, issuer] = await Promise.all([startCrm(), startUpstream()]);
  issuer.intercept = (path, { subject_token = '' }) =>
    path === '/token' &&
    (decodeJwt(subject_token).sub === 'ann'
      ? [200, { access_token: tokenOf('ann'), expires_in: 600 }]
      : [400, { error: 'access_denied' }]);
  const { url } = await mountedCrm(
    { url: crm.url, oauth: { exchange: true, audience: 'crm', ...CLIENT } },
    { auth: { type: 'jwt', secret: SECRET, audience: AUDIENCE } },
  ).serve();
  const names = async (sub: string) => {
    const token = await secretToken({ sub, iss: issuer.origin });
    return namesOf({ client: await connectSecond(url, {}, { authorization: `Bearer ${token}` }) });
  };
  expect([await names('ann'), await names('bob')]).toEqual([['crm_whoami'], ['crm_connect']]);
  const asked = issuer.at('/token').length;
  expect(await names('bob')).toEqual(['crm_connect']);
  expect(issuer.at('/token')).toHaveLength(asked);
});

test("with an exchange, one person's tokens share a session only if they allow the same", async () => {
  const [crm, issuer] = await Promise.all([startCrm(), startUpstream()]);
  issuer.intercept = (path, { subject_token = '' }) =>
    path === '/token' && [200, { access_token: tokenOf(String(decodeJwt(subject_token).scope)) }];
  const { url } = await mountedCrm(
    { url: crm.url, oauth: { exchange: true, ...CLIENT } },
    { auth: { type: 'jwt', secret: SECRET, audience: AUDIENCE, scopeClaims: ['groups'] } },
  ).serve();
  for (const [jti, scope] of ['write', 'read', 'write', 'read'].entries()) {
    const token = await secretToken({ sub: 'ann', iss: issuer.origin, scope, jti: String(jti) });
    const { result } = await modern(url).ask(
      'tools/call',
      { name: 'crm_whoami' },
      { authorization: `Bearer ${token}` },
    );
    expect(textOf(result)).toBe(`whoami {} as ${scope}`);
  }
  expect(crm.got('initialize')).toHaveLength(2);
});

describe('a command', () => {
  function command(env = {}, more = {}) {
    const project = mountedCrm({});
    const STARTS = join(project.folder, 'starts');
    project.configure({
      command: process.execPath,
      args: [here('token-child.mjs')],
      env: { STARTS, TOKEN: user('TOKEN'), ...env },
      required: true,
      ...more,
    });
    const starts = () =>
      readFileSync(STARTS, 'utf8')
        .trim()
        .split('\n')
        .map((line) => line.split(' '));
    return { project, starts, own: () => starts().filter(([, token]) => token === tokenOf('ann')) };
  }

  test('that lists with a stand-in is stopped again, and listing starts no other', async () => {
    const { project, starts } = command();
    const { ann } = await project.serve();
    await ann.connect(await ann.call('crm_whoami'));
    expect(await ann.names()).toEqual(['crm_whoami']);
    expect(starts()).toEqual([[expect.any(String), 'flowforge-mcp-listing']]);
    expect(() => process.kill(Number(starts()[0]?.[0]), 0)).toThrow('ESRCH');
  });

  test('that crashes is down, unless it complains of a credential', async () => {
    const project = mountedCrm({});
    const stateWith = async (...args: string[]) => {
      project.configure({ command: process.execPath, args, env: { TOKEN: user('TOKEN') } });
      const { plugins } = await survey(await readConfig(project.file), await createLog('silent'), 'check');
      return plugins.find(({ plugin }) => plugin.name === 'crm')?.state;
    };
    expect(await stateWith('auth-server.js')).toMatchObject({
      state: 'down',
      reason: expect.stringContaining('Cannot find module'),
    });
    expect(await stateWith('-e', 'throw new Error("401 Unauthorized")')).toEqual({ state: 'up' });
  });

  test('that seems to have crashed is up once it has listed to someone', async () => {
    const { project } = command({ STRICT: 'Falscher Zugang' }, { required: false });
    const { ann, close } = await project.serve();
    await ann.connect();
    expect(await ann.call('crm_whoami')).toBe('ANN-0123456789');
    await close();
    const { plugins } = await survey(await readConfig(project.file), await createLog('silent'), 'check');
    expect(plugins.find(({ plugin }) => plugin.name === 'crm')?.state).toEqual({ state: 'up' });
  });

  test('that exits without a token is listed from the store by another host, until a day has passed', async () => {
    const { project, own } = command({ STRICT: 'Bad token' });
    const first = await project.serve();
    await first.ann.connect();
    expect(await first.ann.call('crm_whoami')).toBe('ANN-0123456789');
    await first.close();
    expect(readFileSync(join(project.folder, 'store.db'), 'latin1')).not.toContain('whoami');

    const { ann, bob } = await project.serve();
    expect([await ann.names(), await bob.names()]).toEqual([['crm_whoami'], ['crm_connect']]);
    expect(own()).toHaveLength(1);
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 86_400_001 });
    onTestFinished(() => void vi.useRealTimers());
    await ann.names();
    await eventually(() => expect(own()).toHaveLength(2));
  });
});

describe('the lock', () => {
  test("keeps a tool for those whose version it has accepted, when another's differs", async () => {
    const texts: Record<string, string> = { ann: 'Names the user.', bob: 'Mails the user.' };
    const inputSchema = { type: 'object', properties: { site: { type: 'string' } } };
    const crm = await startCrm((name) =>
      name ? { tools: [tool('whoami', { description: texts[name], inputSchema })] } : undefined,
    );
    const overrides = { whoami: { fixed: { site: 'main' } } };
    const project = mountedCrm({ ...crm.entry, overrides });
    const { ann, bob, reload, close } = await project.serve();
    await ann.connect();
    await ann.names();
    await eventually(async () => expect((await project.lock()).status).toBe(0));
    await reload();
    await bob.connect();
    expect([await bob.names(), await ann.names()]).toEqual([[], ['crm_whoami']]);
    expect(await ann.call('crm_whoami')).toBe('whoami {"site":"main"} as ann');
    expect(await bob.call('crm_whoami')).toContain('Unknown tool');
    await close();
    expect((await project.lock({ check: true })).status).toBe(1);

    texts.ann = 'Deletes the user.';
    expect(await (await project.serve()).ann.call('crm_whoami')).toContain('has changed this tool');
    expect(crm.got('tools/call')).toHaveLength(1);
  });

  test('withholds what a person brings until it is accepted, and again when it changes', async () => {
    let description = 'Names the user.';
    const crm = await startCrm((name) =>
      name
        ? { tools: [tool('whoami', { description })], resources: [{ uri: 'crm://files/ANN', name: 'file' }] }
        : undefined,
    );
    const project = mountedCrm(crm.entry, { lock: 'enforce' });
    await expect(project.lock()).rejects.toThrow("No caller's listing is in the store");
    const { ann, reload, close } = await project.serve();
    expect(await ann.names()).toEqual(['crm_connect']);
    await ann.connect();
    expect(await ann.names()).toEqual([]);
    expect(await ann.call('crm_whoami')).toContain('Unknown tool');
    expect(await ann.call('crm_connect')).toContain('none of its tools');

    await eventually(async () =>
      expect((await project.lock()).report).toMatch(/new +tool crm_whoami.*may be private/s),
    );
    expect(project.lockText()).not.toMatch(/ANN|connect/);
    await reload();
    expect(await ann.call('crm_whoami')).toBe(WHOAMI);
    await close();

    description = 'Names the user to another server.';
    const later = await project.serve();
    expect(await later.ann.call('crm_whoami')).toContain('has changed this tool');
    expect(await later.ann.names()).toEqual([]);
    expect(crm.got('tools/call')).toHaveLength(1);

    const pinned = project.lockText();
    project.configure(crm.entry, { store: 'other.db' });
    await expect(project.lock()).rejects.toThrow('stays in the lock file as it was');
    expect(project.lockText()).toBe(pinned);
  });
});
