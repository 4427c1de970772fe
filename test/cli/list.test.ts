import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { schemaLines } from '../../core/cli/list-schema.js';
import { RULE_IDS } from '../../core/rules/index.js';
import { tokensIn, tokensOf } from '../../core/rules/tokens.js';
import { connectSecond, startHttp } from '../support/clients.js';
import { project, ROOT, run } from '../support/process.js';
import { runInProcess } from './in-process.js';

const withConfig = (config: object, files = {}) => ({
  cwd: project({ '.flowforgerc.json': JSON.stringify(config), ...files }),
});
const plugins = [join(ROOT, 'plugins/notes')];

test('it shows each item with its annotations and scopes', async () => {
  const { status, stdout } = await run(['list'], withConfig({ plugins }));

  expect(status).toBe(0);
  expect(stdout).toMatch(/^notes \(about [\d,]+ tokens\)\n/);
  expect(stdout).toMatch(/tool +notes_delete_note +destructive, idempotent; scopes: notes:write\n/);
  expect(stdout).toMatch(/resource +notes:\/\/\{name\} +scopes: notes:read\n/);
});

test('--json has the listing that the config leaves, and counts only that', async () => {
  const listed = async (tools: object) =>
    JSON.parse((await runInProcess(['list', '--json'], withConfig({ plugins, tools }))).stdout).plugins[0];
  const [all, one] = await Promise.all([listed({}), listed({ include: ['notes_read_*'] })]);

  expect(one).toMatchObject({
    name: 'notes',
    tools: [{ name: 'notes_read_note', scopes: ['notes:read'], inputSchema: { required: ['name'] } }],
    prompts: [],
    resources: [{ uriTemplate: 'notes://{name}' }],
  });
  expect(one.tokens).toBeLessThan(all.tokens / 2);
});

test('it starts no service, and keeps what a plugin prints off stdout', async () => {
  const plugin = `import { Prompt, Service } from 'flowforge-mcp';
    console.log('imported');
    @Service() export class Pool { init() { throw new Error('started'); } }
    @Prompt({ name: 'plan' }) export class Plan { run() { return 'Plan.'; } }`;
  const { status, stdout } = await run(
    ['list', '--json'],
    withConfig({ plugins: ['./a.ts'] }, { 'a.ts': plugin }),
  );

  expect(status).toBe(0);
  expect(JSON.parse(stdout).plugins[0].prompts).toMatchObject([{ name: 'plan' }]);
});

test('a rejected plugin exits 1, and an empty catalog says what to do', async () => {
  const options = (files: object) => withConfig({ plugins: ['./plugins/*'] }, files);

  expect(await runInProcess(['list'], options({ 'plugins/a.ts': 'export {};' }))).toMatchObject({
    status: 1,
    stdout: '',
  });
  expect(await runInProcess(['list'], options({}))).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('new NAME'),
  });
});

test("it shows what each of an API's tags costs, the costliest first", async () => {
  const get = (tag: string) => ({ get: { summary: `Read ${tag}.`, tags: [tag], responses: {} } });
  const paths = { '/me': get('people'), '/books': get('books'), '/shelves': get('books') };
  const document = { openapi: '3.1.0', info: { title: 'Library', version: '1' }, paths };
  const cwd = project({ 'api.json': JSON.stringify(document) });
  const args = ['list', '--openapi', 'api.json', '--base-url', 'http://api.invalid'];
  const [text, json] = await Promise.all([
    runInProcess(args, { cwd }),
    runInProcess([...args, '--json'], { cwd }),
  ]);
  const { tags, tokens } = JSON.parse(json.stdout).plugins[0];

  expect(tags).toMatchObject([
    { name: 'books', tools: 2 },
    { name: 'people', tools: 1 },
  ]);
  expect(tags[0].tokens + tags[1].tokens).toBe(tokens);
  expect(text.stdout).toContain(`books: 2 tools, about ${tags[0].tokens} tokens`);
  expect((await runInProcess([...args, '--search'], { cwd })).stdout).toMatch(
    /^api \(up, about 0 tokens\).*books: 2 tools, not listed.*Not in its list: 3 tools\.\n$/s,
  );
});

const HIDE_DELETES = `import { Hook } from 'flowforge-mcp';
  @Hook('listTools') export class Hide {
    init() { this.word = 'delete'; }
    run(tools) { return tools.filter(({ name }) => !name.includes(this.word)); }
  }
  @Hook('audit') export class Trail { init() { if (process.argv.includes('list')) throw new Error('started'); } run() {} }`;

test.each([{}, { search: { pinned: ['notes_*_note'] } }, { code: true }])(
  "with %j and a listTools hook, the total is that of a real client's lists",
  async (more) => {
    const hook = join(project({ 'hide.ts': HIDE_DELETES }), 'hide.ts');
    const config = { plugins: [...plugins, hook], instructions: 'Be brief.', ...more };
    const client = await connectSecond((await startHttp(config)).url);
    const { tools } = await client.listTools();
    const { resourceTemplates } = await client.listResourceTemplates();
    const tokens = [...tools, ...resourceTemplates].reduce(
      (sum, listing) => sum + tokensOf({ kind: 'tool', name: listing.name, listing }),
      tokensIn(client.getInstructions()),
    );
    const [text, json] = await Promise.all([
      run(['list'], withConfig(config)),
      runInProcess(['list', '--json'], withConfig(config)),
    ]);
    const listed = JSON.parse(json.stdout);
    const shown = listed.plugins
      .flatMap((plugin: { tools: object[] }) => plugin.tools)
      .flatMap(({ scopes: _, ...tool }: Record<string, unknown>) => (tool.listed === false ? [] : tool));

    expect(listed.total).toEqual({ tools: tools.length, tokens });
    expect(shown).toEqual(tools);
    expect(text.stdout).toContain(
      `gets ${tools.length} tools, and about ${tokens.toLocaleString('en')} tokens`,
    );
    expect(text.stdout).toMatch(/notes_delete_note .*; not listed\n/);
    expect(text.stderr).toBe('');
  },
);

test('a listTools hook that cannot start is left out, with a warning', async () => {
  const hook = HIDE_DELETES.replace(/this.word = .*;/, "throw new Error('no database');");
  const options = withConfig({ plugins: [...plugins, './hide.ts'] }, { 'hide.ts': hook });
  const { status, stdout, stderr } = await run(['list'], options);

  expect(status).toBe(0);
  expect(stdout).not.toContain('not listed');
  expect(stderr).toMatch(/left out of the count.*no database/);
});

const DICE = `import { definePlugin, defineTool, z } from 'flowforge-mcp';
  export default definePlugin({ name: 'dice', tools: [defineTool({
    name: 'dice_roll',
    description: 'Roll one die,\\n  and give the \\u001b[2Jnumber that it shows, from one to the number of its sides.\\n\\nIt is fair.',
    input: z.object({ sides: z.int().min(2).max(100).describe('How many sides.'), color: z.enum(['red']).optional() }),
    run: () => '1',
  })] });`;
const listDice = (args: string[], more = {}) => {
  const rules = Object.fromEntries(RULE_IDS.map((id) => [id, 'off']));
  const config = { plugins: ['./dice.mjs'], rules, store: 'store.db', ...more };
  return runInProcess(['list', ...args], withConfig(config, { 'dice.mjs': DICE }));
};

test('a description is one line of plain text, which a terminal gets cut to its width', async () => {
  const descriptionOf = async () => (await listDice([])).stdout.split('\n')[2];
  expect(await descriptionOf()).toBe(
    '              Roll one die, and give the \\u001b[2Jnumber that it shows, from one to the number of its sides.',
  );
  const { isTTY, columns } = process.stdout;
  onTestFinished(() => void Object.assign(process.stdout, { isTTY, columns }));
  Object.assign(process.stdout, { isTTY: true, columns: 40 });
  expect(await descriptionOf()).toBe('              Roll one die, and give th…');
});

test("the host's own hooks and routes are left out", async () => {
  const more = { console: true, redact: ['secrets'], search: true };
  const { stdout } = await listDice([], more);
  expect(stdout.match(/^[a-z]\S*/gm)).toEqual(['dice', 'search', 'results']);
  expect(stdout).not.toMatch(/^ {2}(hook|route|command)/m);
  expect((await listDice(['--json'], more)).stdout).not.toContain('"public"');
});

test('list TOOL shows one tool in full, under search too', async () => {
  expect((await listDice(['dice_roll'], { search: true })).stdout.split('\n')).toEqual([
    'dice_roll (tool of dice; not listed)',
    '  Roll one die,',
    '    and give the \\u001b[2Jnumber that it shows, from one to the number of its sides.',
    '',
    '  It is fair.',
    '',
    'Parameters:',
    '  sides  integer, required, minimum: 2, maximum: 100',
    '      How many sides.',
    '  color  string, enum: ["red"]',
    '',
  ]);
  expect(JSON.parse((await listDice(['dice_roll', '--json'])).stdout)).toMatchObject({
    name: 'dice_roll',
    plugin: 'dice',
    inputSchema: { required: ['sides'] },
  });
});

test.each([
  ['dcie', {}, 2, 'Did you mean "dice"?'],
  ['dice_rol', {}, 2, 'Did you mean "dice_roll"?'],
  ['dice_roll', { tools: { exclude: ['dice_roll'] } }, 2, '"dice_roll" is not served'],
  ['dice_roll', { tools: { exclude: ['dice_rol'] } }, 0, 'dice_roll (tool of dice) is withheld: '],
])('list %s with %j says why it has nothing to show', async (name, more, code, text) => {
  const { status, stdout, stderr } = await listDice([name], more);
  expect([status, code === 0 ? stdout : stderr]).toEqual([code, expect.stringContaining(text)]);
});

test('list PLUGIN shows its rows alone', async () => {
  const { stdout } = await listDice(['dice'], { search: true });
  expect(stdout).toMatch(/^dice \(.*\n {2}tool +dice_roll .*\n.*Roll one die.*\n$/);
  expect(JSON.parse((await listDice(['dice', '--json'])).stdout)).toMatchObject({
    plugins: [{ name: 'dice', tools: [{ name: 'dice_roll' }] }],
  });
});

test('a schema is shown as nested fields, with each definition once', () => {
  const [time, next] = [{ $ref: '#/$defs/Time' }, { anyOf: [{ $ref: '#/$defs/Time' }, { type: 'null' }] }];
  const zone = { type: 'string', description: 'Its name.' };
  const $defs = {
    Result: { type: 'object', properties: { times: { type: 'array', items: time }, best: time } },
    Time: { type: 'object', properties: { zone, next }, required: ['zone'] },
  };
  expect(schemaLines({ $ref: '#/$defs/Result', $defs })).toEqual([
    '  times  array of object',
    '    zone  string, required',
    '        Its name.',
    '    next  like times[] or null',
    '  best  like times[]',
  ]);
  expect(schemaLines({ not: time, $defs }).at(-1)).toContain('($defs: {"Result"');
});
