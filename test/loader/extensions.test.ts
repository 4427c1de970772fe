import { definePlugin, defineTool, Hook } from 'flowforge-mcp';
import { expect, it } from 'vitest';
import { startHttp } from '../support/clients.js';
import { guard, hook, route } from '../support/hooks.js';
import { project, run } from '../support/process.js';
import { testHost, tool } from '../support/test-host.js';

const at = (path: string, method = 'GET', more = {}) =>
  route({ method, path, ...more } as never, () => new Response());
const web = (name: string, ...routes: ReturnType<typeof at>[]) => definePlugin({ name, routes });

it.each([
  [
    'one path',
    [web('a', at('/x')), web('b', at('/x/', 'POST'))],
    '"b" cannot have POST /x: the plugin "a" has GET /x',
  ],
  ["a path below another's", [web('a', at('/x/y')), web('b', at('/x/*'))], 'the plugin "a" has GET /x/y'],
  ['one method twice', [web('a', at('/x'), at('/x'))], 'the plugin "a" has GET /x'],
  ['the endpoint', [web('a', at('/mcp'))], "it is the host's own path"],
  ['a probe', [web('a', at('/health'))], "it is the host's own path"],
])('routes that claim %s stop startup', async (_, plugins, message) => {
  await expect(testHost({ plugins, onInvalidPlugin: 'skip' })).rejects.toMatchObject({
    id: 'route-conflict',
    message: expect.stringContaining(message),
  });
});

it.each([
  [{ hooks: [hook('beforecall' as never, () => {})] }, '@Hook takes one of beforeCall, beforeRun, afterCall'],
  [{ hooks: [at('/x')] }, 'is listed under hooks, but has no @Hook'],
  [{ tools: [hook('audit', () => {})] }, 'is listed under tools but has no @Tool'],
  [{ routes: [at('x')] }, 'Write a path such as /freeze'],
  [{ routes: [at('/x/:id')] }, 'Write a path such as /freeze'],
  [{ routes: [at('/x', 'GET', { scope: ['a'] })] }, 'scopes'],
  [{ routes: [at('/x', 'GET', { public: true, scopes: ['a'] })] }, 'A public route has no caller'],
  [{ metaTools: [defineTool({ name: 'meta', description: 'Short.', run: () => '' })] }, 'description-length'],
])('a mistake is named at startup: %#', async (members, message) => {
  await expect(testHost({ plugins: [definePlugin({ name: 'odd', ...members })] })).rejects.toThrow(message);
});

it.each([
  'notice',
  'auditText',
  'listTools',
  'withhold',
  'redirect',
  'admit',
  'profiles',
  'activeIn',
] as const)('an async %s hook stops startup', async (name) => {
  class Late {
    async run() {}
  }
  Hook(name)(Late as never);
  const plugins = [definePlugin({ name: 'odd', hooks: [Late] })];
  await expect(testHost({ plugins, onInvalidPlugin: 'skip' })).rejects.toThrow(
    `the hook ${name} must answer at once, so its run cannot be async`,
  );
});

it('a plugin with hooks is required, whatever the config says', async () => {
  const providers = [{ token: 'db', useFactory: () => Promise.reject(new Error('no database')) }];
  const use = definePlugin({ ...guard('beforeCall', () => {}), providers });
  await expect(
    testHost({ plugins: [tool('wipe'), { use, required: false }], onInvalidPlugin: 'skip' }),
  ).rejects.toThrow('no database');
});

const FREEZE = `
  import { Hook, Route } from 'flowforge-mcp';
  @Hook('beforeCall') export class Freeze { run() {} }
  @Route({ method: 'POST', path: '/freeze', scopes: ['ops'] }) export class SetFreeze { run() { return new Response(); } }
`;

it('so is one that cannot even be imported', async () => {
  const folder = project({ 'freeze.ts': `import './absent.js';${FREEZE}` });
  await expect(startHttp({ plugins: [`${folder}/freeze.ts`], onInvalidPlugin: 'skip' })).rejects.toThrow(
    'failed to load',
  );
});

it.each([
  ['exported', FREEZE.replace("  @Hook('beforeCall') export", "@Hook('beforeCall')")],
  [
    'listed',
    `${FREEZE} import { definePlugin } from 'flowforge-mcp'; export default definePlugin({ name: 'a', routes: [SetFreeze] });`,
  ],
])('a hook that is not %s stops startup', async (_, source) => {
  const plugins = [`${project({ 'freeze.ts': source })}/freeze.ts`];
  await expect(startHttp({ plugins, onInvalidPlugin: 'skip' })).rejects.toThrow(
    'The hook Freeze would never run',
  );
});

it('so does one in another file of its folder, but not a base class or one in a comment', async () => {
  const index = `import { definePlugin } from 'flowforge-mcp'; import { SetFreeze } from './freeze.js';
    export default definePlugin({ name: 'a', routes: [SetFreeze] });`;
  const subclass = `import { Hook } from 'flowforge-mcp';
    /*\n@Hook('audit') class Old {} */
    @Hook('audit') class Base { run() {} }
    @Hook('audit') export class Trail extends Base {}`;
  const folder = project({ 'a/index.ts': index, 'a/freeze.ts': FREEZE, 'b.ts': subclass });
  await expect(startHttp({ plugins: [`${folder}/a`] })).rejects.toThrow('The hook Freeze would never run');
  await expect(startHttp({ plugins: [`${folder}/b.ts`] })).resolves.toHaveProperty('url');
});

it("list shows a single file's hooks and routes", async () => {
  const cwd = project({ 'freeze.ts': FREEZE, 'flowforge.config.yaml': 'plugins: [./freeze.ts]' });
  const [text, json] = await Promise.all([run(['list'], { cwd }), run(['list', '--json'], { cwd })]);
  expect(text.stdout).toContain('  hook      beforeCall  Freeze\n  route     POST /freeze  scopes: ops\n');
  expect(JSON.parse(json.stdout).plugins).toMatchObject([
    {
      hooks: [{ name: 'beforeCall', class: 'Freeze' }],
      routes: [{ method: 'POST', path: '/freeze', scopes: ['ops'], public: false }],
    },
  ]);
});
