import { join } from 'node:path';
import { Command, type CommandOptions, definePlugin } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { BUILT_IN_COMMANDS, HOST_COMMANDS } from '../../core/config/commands.js';
import { builtInCommands } from '../../core/host/commands.js';
import { project, run } from '../support/process.js';
import { testHost } from '../support/test-host.js';
import { runInProcess } from './in-process.js';

const NOTES = `
  import { Command, type CommandContext, inject, Service, Store, ToolError } from 'flowforge-mcp';
  @Service() export class Notes {
    constructor(@inject(Store) readonly store: Store) {}
    init() { console.error('notes started'); }
    dispose() { console.error('notes stopped'); }
  }
  @Service() export class Unused { init() { console.error('unused started'); } }
  @Command({
    name: 'notes add',
    description: 'Keep a note.',
    args: { '<title>': 'its title', '[words...]': 'its text' },
    flags: { '--dry-run': 'keep nothing', '--tags <tag...>': 'its tags' },
    example: 'notes add shopping milk',
  })
  export class Add {
    constructor(@inject(Notes) readonly notes: Notes) {}
    async run({ input, print }: CommandContext) {
      await this.notes.store.set(String(input.title), input);
      print(JSON.stringify(await this.notes.store.get(String(input.title))));
    }
  }
  @Command({ name: 'notes fail', description: 'Fail.', args: { '<how>': 'the way' } })
  export class Fail {
    run({ input }: CommandContext) {
      if (input.how === 'status') return 7;
      throw new (input.how === 'bug' ? TypeError : ToolError)('It failed.');
    }
  }`;
const SOURCE = `
  import { definePlugin, Service } from 'flowforge-mcp';
  @Service() class Source { init() { console.error('source started'); } }
  export default definePlugin({ name: 'source', sources: [Source] });`;

function withNotes(plugins: unknown[] = ['./notes.ts', './source.ts']) {
  const config = JSON.stringify({ plugins, store: './notes.db' });
  const cwd = project({
    'notes.ts': NOTES,
    'source.ts': SOURCE,
    'broken.ts': 'throw new Error("Broken.");',
    'config.json': config,
  });
  const flags = ['--config', join(cwd, 'config.json')];
  return { cwd, flags, cli: (line: string) => runInProcess([...line.split(' '), ...flags]) };
}

test("a plugin's command gets its arguments and flags, and starts only what it injects", async () => {
  const { cwd, flags } = withNotes(['./notes.ts', './source.ts', './broken.ts']);
  const { status, stdout, stderr } = await run([
    'notes',
    'add',
    'shop',
    'a',
    'b',
    '--dry-run',
    '--tags',
    'x',
    ...flags,
  ]);
  expect([status, JSON.parse(stdout)]).toEqual([
    0,
    { title: 'shop', words: ['a', 'b'], dryRun: true, tags: ['x'] },
  ]);
  expect(stderr).toBe(`Store: ${join(cwd, 'notes.db')}\nnotes started\nnotes stopped\n`);
});

test('its help, its failures and a mistyped name read as those of the host', async () => {
  const { cli } = withNotes();
  for (const [line, status, stream, text] of [
    ['notes add --help', 0, 'stdout', 'Example:\n  flowforge-mcp notes add shopping milk'],
    ['--help', 0, 'stdout', "Commands of the config's plugins:\n  notes  "],
    ['--help', 0, 'stdout', 'Has the subcommands: add, fail.'],
    ['help notes add', 0, 'stdout', 'flowforge-mcp notes add shopping milk'],
    ['notes', 2, 'stderr', 'Keep a note.'],
    ['notes add', 2, 'stderr', "missing required argument 'title'"],
    ['notes add a --dry', 2, 'stderr', "unknown option '--dry'"],
    ['notes ad', 2, 'stderr', 'Did you mean add?'],
    ['note', 2, 'stderr', 'Did you mean notes?'],
    ['blok', 2, 'stderr', 'Did you mean block?'],
    ['notes fail status', 7, 'stderr', 'Store: '],
    ['notes fail refusal', 1, 'stderr', 'It failed.\n'],
    ['notes fail bug', 1, 'stderr', 'notes.ts'],
    ['list', 0, 'stdout', '  command   notes add  Keep a note.'],
    ['list --json', 0, 'stdout', '"name": "notes add"'],
  ] as const)
    expect(await cli(line), line).toMatchObject({ status, [stream]: expect.stringContaining(text) });
});

test.each([
  [['./broken.ts'], 'lsit', /Broken\..*Did you mean list\?/s],
  [['./missing.ts'], 'lsit', /was not found.*Did you mean list\?/s],
  [['./notes.ts', { use: './notes.ts', name: 'again' }], 'notes add a', /"notes" and "again" both have/],
])('with the plugins %j, %s exits 2 and says why', async (plugins, line, message) => {
  expect(await withNotes(plugins).cli(line)).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

test('--help names the built-in commands without reading a config, and no plugin can take one', async () => {
  const { stdout, stderr } = await runInProcess(['--help'], {
    cwd: project({ 'flowforge.config.json': '{' }),
  });
  const named = stdout.split('With no command')[0]?.match(/(?<=^ {2})[a-z]+/gm);
  const reserved = [...HOST_COMMANDS, ...BUILT_IN_COMMANDS.flatMap(({ words }) => words)];
  expect(named?.sort()).toEqual(reserved.sort());
  expect(stderr).not.toContain('flowforge.config.json');
  for (const plugin of BUILT_IN_COMMANDS)
    for (const { name } of await builtInCommands(plugin)) expect(plugin.words).toContain(name.split(' ')[0]);
});

function pluginWith(options: Partial<CommandOptions>) {
  @Command({ name: 'thaw', description: 'Thaw.', ...options })
  class Thaw {
    constructor() {
      throw new Error('Constructed.');
    }

    run() {}
  }
  return definePlugin({ name: 'thaw', commands: [Thaw] });
}

test('a host that serves never constructs a command', async () => {
  expect((await (await testHost({ plugins: [pluginWith({})] })).client.listTools()).tools).toEqual([]);
});

test.each<[Partial<CommandOptions>, string]>([
  [{ name: 'serve' }, `"serve" is a command of the host's`],
  [{ name: 'keys steal' }, `"keys" is a command of the host's`],
  [{ name: 'Thaw <all>' }, 'lower-case words'],
  [{ args: { all: '' } }, '<name>, [name]'],
  [{ args: { '[all...]': '', '<one>': '' } }, 'Only the last'],
  [{ flags: { '--config <file>': '' } }, "are the host's"],
])('a plugin with the command %j is rejected', async (options, message) => {
  await expect(testHost({ plugins: [pluginWith(options)] })).rejects.toThrow(message);
});
