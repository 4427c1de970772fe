import { definePlugin, definePrompt, defineResource, Tool, z } from 'flowforge-mcp';
import mount from 'flowforge-mcp/mount';
import openapi from 'flowforge-mcp/openapi';
import { describe, expect, it } from 'vitest';
import { runInProcess } from '../cli/in-process.js';
import { startHttp } from '../support/clients.js';
import { project } from '../support/process.js';
import { DESCRIPTION } from '../support/shop.js';
import { namesOf, source, testHost as strictHost, tool } from '../support/test-host.js';

const rules = { 'similar-tools': 'off', 'destructive-phrasing': 'off' } as const;
const testHost: typeof strictHost = (options) => strictHost({ rules, preset: 'essential', ...options });
const NAMES = ['repo_get', 'repo_delete'];
const owner = z.string().describe('Who owns the repository.');
const repoTool = (name: string, more = {}) =>
  tool(name, { input: z.object({ owner: owner.optional() }), run: (args) => args, ...more });
const tools = NAMES.map((name) => repoTool(name));

function classFor(name: string) {
  @Tool({ name, description: DESCRIPTION })
  class Repo {
    run() {
      return name;
    }
  }
  return Repo;
}

const operation = (operationId: string) => ({
  [operationId.replace('repo_', '')]: {
    operationId,
    description: DESCRIPTION,
    responses: { 200: { description: 'Done.' } },
  },
});
const API = JSON.stringify({
  openapi: '3.1.0',
  info: { title: 'Git', version: '1' },
  paths: Object.fromEntries(NAMES.map((name) => [`/${name}`, operation(name)])),
});
const upstream = async () => (await startHttp({ plugins: [tools], rules, preset: 'essential' })).url;

/** Each gives an entry of `plugins` that has the two tools. */
const KINDS: [string, () => Promise<object>][] = [
  ['classes', async () => ({ use: NAMES.map(classFor) })],
  ['definitions', async () => ({ use: tools })],
  ['a source', async () => ({ use: source('git', { tools }).plugin })],
  ['a mounted server', async () => ({ use: mount, options: { url: await upstream() } })],
  [
    'an API',
    async () => ({
      use: openapi,
      options: { spec: `${project({ 'api.json': API })}/api.json`, baseUrl: await upstream() },
    }),
  ],
];

describe.each(KINDS)('the guards of %s', (_, entry) => {
  const start = async (guards: object, config = {}) => {
    const plugins = [{ ...(await entry()), name: 'git', prefix: 'git', required: true, ...guards }];
    const host = await testHost({ plugins, ...config });
    const errors = host.findings.filter(({ rule, severity }) => rule === 'override' && severity === 'error');
    return { host, errors, namesFor: async (...scopes: string[]) => namesOf(await host.as({ scopes })) };
  };

  it.each(['repo_delete', 'git_repo_delete', '*_delete', 'git_repo_del*'])('hold under %s', async (key) => {
    const scoped = await start({ overrides: { [key]: { scopes: ['admin'] } } });
    expect(await scoped.namesFor()).toEqual(['git_repo_get']);
    expect(await scoped.namesFor('admin')).toContain('git_repo_delete');
    const excluded = await start({ tools: { exclude: [key] } });
    expect(await excluded.namesFor('admin')).toEqual(['git_repo_get']);
    expect([...scoped.errors, ...excluded.errors]).toEqual([]);
  });

  it.each([
    ['scopes', { overrides: { repo_delte: { scopes: ['admin'] } } }, {}],
    ['fixed', { overrides: { repoDelete: { fixed: { owner: 'acme' } } } }, {}],
    ['exclude', { tools: { exclude: ['git_delete_repo'] } }, {}],
    ['a glob', { tools: { exclude: ['*_DELETE'] } }, {}],
    ["the config's exclude", {}, { tools: { exclude: ['repo_delete'] } }],
  ])('withhold the near miss of %s', async (_, guards, config) => {
    const { host, errors, namesFor } = await start(guards, config);
    expect(await namesFor('admin')).toEqual(['git_repo_get']);
    await expect(host.client.callTool({ name: 'git_repo_delete' })).rejects.toThrow('Unknown tool');
    expect(errors).toMatchObject([{ message: expect.stringContaining('Did you mean "git_repo_delete"?') }]);
  });

  it('withhold nothing for a name that is like none', async () => {
    const { errors, namesFor } = await start({ tools: { exclude: ['invoice_send'] } });
    expect([(await namesFor()).length, errors.length]).toEqual([2, 1]);
  });
});

describe('globs in overrides', () => {
  const use = [repoTool('repo_get', { scopes: ['read'] }), repoTool('repo_delete', { scopes: ['write'] })];
  const start = (overrides: object) => testHost({ plugins: [{ use, prefix: 'git', overrides }] });

  it("add their scopes, and only an exact name replaces the tool's", async () => {
    const host = await start({ repo_delete: { scopes: ['admin'] }, 'repo_*': { scopes: ['git'] } });
    const namesFor = async (...scopes: string[]) => namesOf(await host.as({ scopes }));
    expect(await namesFor('git', 'write')).toEqual([]);
    expect(await namesFor('read', 'admin')).toEqual([]);
    expect(await namesFor('git', 'read')).toEqual(['git_repo_get']);
    expect(await namesFor('git', 'admin')).toEqual(['git_repo_delete']);
  });

  it('fix a parameter wherever it is', async () => {
    const overrides = { '*': { fixed: { owner: 'acme' } }, repo_get: { fixed: { owner: 'acme' } } };
    const host = await testHost({ plugins: [{ use: [...use, tool('ping')], overrides }] });
    for (const name of NAMES) expect((await host.call(name)).text).toContain('acme');
    expect([(await host.call('ping')).text, host.findings]).toEqual(['ping', []]);
  });

  it.each(['*', 'git_repo_get'])('stop startup if %s fixes another value', async (key) => {
    const started = start({ [key]: { fixed: { owner: 'acme' } }, repo_get: { fixed: { owner: 'rival' } } });
    await expect(started).rejects.toMatchObject({ id: 'fixed-conflict', code: 'config' });
  });

  it('cannot rename', async () => {
    await expect(start({ 'repo_*': { name: 'one' } })).rejects.toThrow('A glob cannot rename');
  });
});

it('a tool is withheld if its fixed parameter is misspelt', async () => {
  const host = await testHost({
    plugins: [{ use: tools, overrides: { repo_get: { fixed: { Owner: 'a' } } } }],
  });
  expect(await namesOf(host)).toEqual(['repo_delete']);
});

it('guards hold for what is published later, until a tool has the very name', async () => {
  const git = source('git', { tools: [tool('repo_get')] });
  const overrides = { '*_purge': { scopes: ['admin'] } };
  const plugins = [{ use: git.plugin, overrides, tools: { exclude: ['repo_delete'] } }];
  const host = await testHost({ plugins, caller: { scopes: [] } });
  git.publish({ tools: ['repo_get', 'repoDelete', 'repo_purge'].map((name) => tool(name)) });
  expect(await namesOf(host)).toEqual(['repo_get']);
  git.publish({ tools: ['repo_delete', 'repo_deleted'].map((name) => tool(name)) });
  expect(await namesOf(host)).toEqual(['repo_deleted']);
});

it('the near miss of a prompt or a resource is withheld too', async () => {
  const use = [
    definePrompt({ name: 'payroll', run: () => 'secret' }),
    defineResource({ name: 'salaries', uri: 'hr://salaries', run: () => 'secret' }),
  ];
  const overrides = { payrol: { scopes: ['hr'] }, 'hr://salarys': { scopes: ['hr'] } };
  const { client } = await testHost({ plugins: [{ use, overrides }] });
  await expect(client.getPrompt({ name: 'payroll' })).rejects.toThrow('Unknown prompt');
  await expect(client.readResource({ uri: 'hr://salaries' })).rejects.toThrow('not found');
});

it('what is no guard and matches nothing is only a warning', async () => {
  const entry = { tools: { include: ['repo_*', 'isue_*'] }, overrides: { repo_gt: { title: 'Get' } } };
  const host = await testHost({ plugins: [{ use: tools, ...entry }] });
  expect(await namesOf(host)).toEqual(NAMES);
  expect(host.findings.map(({ severity }) => severity)).toEqual(['warn', 'warn']);
});

it('a plugin whose middleware wraps nothing is rejected', async () => {
  const policy = definePlugin({ name: 'policy', middleware: [(_, next) => next()] });
  await expect(testHost({ plugins: [policy, tools] })).rejects.toThrow("the config's `middleware`");
});

describe('check', () => {
  const files = {
    'git.ts': `import { defineTool } from 'flowforge-mcp';
      export const get = defineTool({ name: 'repo_get', description: '${DESCRIPTION}', run: () => '' });`,
    'policy.ts': `import { definePlugin } from 'flowforge-mcp';
      export default definePlugin({ name: 'policy', middleware: [(_, next) => next()] });`,
  };

  it.each([
    [0, { plugins: [{ use: './git.ts', overrides: { '*': { scopes: ['git'] } } }] }, ''],
    [1, { plugins: [{ use: './git.ts', overrides: { 'issue_*': { scopes: ['git'] } } }] }, 'matches nothing'],
    [1, { plugins: ['./git.ts'], tools: { exclude: ['issue_*'] } }, 'matches no tool'],
    [1, { plugins: ['./git.ts', './policy.ts'] }, 'middleware would never run'],
    [1, { plugins: ['./git.ts', { use: './gti*', scopes: ['git'] }] }, 'loads no plugin'],
    [2, { plugins: ['./g*.ts', { use: './git*', scopes: ['git'] }] }, 'Put the narrower glob first'],
    [2, { plugins: ['./git.ts'], lock: 'enforce' }, 'flowforge-mcp lock'],
  ])('exits %i for %j', async (status, config, said) => {
    const cwd = project({ ...files, 'flowforge.config.json': JSON.stringify(config) });
    const { status: code, stdout, stderr } = await runInProcess(['check'], { cwd });
    expect([code, stdout + stderr]).toEqual([status, expect.stringContaining(said)]);
  });
});

describe('a guard that is easy to get wrong', () => {
  const start = (guards: object, config = {}) =>
    testHost({ plugins: [{ use: [...tools, repoTool('wipe')], ...guards }], ...config });

  it.each([
    [{ tools: { include: ['repo_*', '!repo_delete'] } }, {}, ['repo_get']],
    [{}, { tools: { include: ['repo_*', '!repo_delete'] } }, ['repo_get']],
    [{ tools: { include: ['!wipe', '!repo_delete'] } }, {}, ['repo_get']],
    [{ tools: { exclude: ['{wipe,repo_delte}'] } }, {}, ['repo_get']],
    [{}, { tools: { exclude: ['{wipe,repo_delte}'] } }, ['repo_get']],
  ])('%j, with %j at the top, serves %j', async (guards, config, served) => {
    expect(await namesOf(await start(guards, config))).toEqual(served);
  });

  const startApi = async (operations: object[], guards: object) => {
    const paths = operations.map((one, index) => [
      `/${index}`,
      { post: { operationId: 'put', description: DESCRIPTION, responses: {}, ...one } },
    ]);
    const document = JSON.stringify({ ...JSON.parse(API), paths: Object.fromEntries(paths) });
    const options = { spec: `${project({ 'api.json': document })}/api.json`, baseUrl: await upstream() };
    return testHost({ plugins: [{ use: openapi, name: 'api', options, ...guards }] });
  };
  const schema = { type: 'string' };
  const inQuery = { operationId: 'get', parameters: [{ name: 'tenant', in: 'query', schema }] };
  const inBody = (name: string) => ({
    requestBody: {
      content: { 'application/json': { schema: { type: 'object', properties: { [name]: schema } } } },
    },
  });

  it.each([
    { tools: { exclude: ['put'] } },
    { tools: { exclude: ['*_put'] } },
    { overrides: { put: { scopes: ['admin'] } } },
  ])('%j still holds when a second operation comes to that name', async (guards) => {
    expect(await namesOf(await startApi([inQuery, {}, {}], guards))).toEqual(['api_get']);
  });

  it.each([
    ['in the body', inBody('tenant')],
    [
      'in two places',
      { parameters: ['query', 'header'].map((place) => ({ name: 'tenant', in: place, schema })) },
    ],
  ])('a tool that takes a fixed parameter %s is withheld', async (_, operation) => {
    const host = await startApi([inQuery, operation], { overrides: { '*': { fixed: { tenant: 'acme' } } } });
    expect(await namesOf(host)).toEqual(['api_get']);
  });

  it.each(['tenant', 'meta.tenant'])('and is served once body.%s is fixed too', async (name) => {
    const fixed = { tenant: 'acme', [`body.${name}`]: 'acme' };
    const host = await startApi([inQuery, inBody(name)], { overrides: { '*': { fixed } } });
    expect((await host.call('api_put', { body: { [name]: 'other' } })).text).toContain(
      'the operator has set this',
    );
  });
});
