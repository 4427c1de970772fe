// `--profile` on `serve`, `list`, `call` and `connect`.
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { connectSecond } from '../support/clients.js';
import { BIN, project, ROOT, serveHttp, writeFiles } from '../support/process.js';
import { namesOf } from '../support/test-host.js';
import { runInProcess } from './in-process.js';

const FILE = '.flowforgerc.json';
const reader = { tools: { include: ['notes_list_*'] }, instructions: 'Only look.', scopes: ['staff'] };
const CONFIG = {
  name: 'acme',
  store: ':memory:',
  plugins: [join(ROOT, 'plugins/notes')],
  profiles: { reader, finder: { search: true }, plain: { search: false } },
};

const projectWith = (more: object = {}) => project({ [FILE]: JSON.stringify({ ...CONFIG, ...more }) });

async function command(line: string, more?: object) {
  const cwd = projectWith(more);
  return { ...(await runInProcess([...line.split(' '), '--config', FILE], { cwd })), file: join(cwd, FILE) };
}

async function listed(flags: string, more?: object) {
  const json = JSON.parse((await command(`list --json ${flags}`.trim(), more)).stdout);
  const tools: { name: string; listed?: false }[] = json.plugins.flatMap(({ tools }: { tools: [] }) => tools);
  return { ...json, names: tools.filter(({ listed }) => listed !== false).map(({ name }) => name), tools };
}

test.each(['serve', 'list', 'call notes_list_notes', 'connect cursor'])(
  '%s exits 2 for an unknown profile, and names the others',
  async (line) => {
    const { status, stdout, stderr } = await command(`${line} --profile raeder`);

    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toContain('reader, finder, plain');
  },
);

describe('list', () => {
  test("shows a profile's tools, instructions and cost", async () => {
    const [whole, own] = [await listed(''), await listed('--profile reader')];

    expect(own.names).toEqual(['notes_list_notes']);
    expect(own.profile).toMatchObject({ name: 'reader', scopes: ['staff'] });
    expect(own.profile.instructions).toContain('Only look.');
    expect(own.total.tools).toBe(1);
    expect(own.total.tokens).toBeLessThan(whole.total.tokens);
    expect((await command('list --profile reader')).stdout).toMatch(
      /^Profile reader \(scopes: staff\)\n +Only look\./,
    );
  });

  test('names the profiles, and shows no feature that only they use', async () => {
    const { profiles, plugins } = await listed('');

    expect(profiles.map(({ name }: { name: string }) => name)).toEqual(['reader', 'finder', 'plain']);
    expect(JSON.stringify(plugins)).not.toMatch(/find_tools|ListPinnedTools/);
    expect((await command('list')).stdout).toContain('Profiles: reader, finder, plain.');
    expect((await listed('--profile finder')).names).toContain('find_tools');
  });

  test('--search beats the profile that is named', async () => {
    expect((await listed('--profile plain --search')).names).toContain('find_tools');
    expect((await listed('--profile reader --code')).names).toContain('run_code');
  });

  test("a caller without the profile's scopes may use nothing there", async () => {
    const { stdout, stderr } = await command('list --profile reader --scopes notes:read');

    expect([stdout, stderr]).toEqual(['', expect.stringContaining("lacks the profile's scopes: staff")]);
    expect((await listed('--profile reader --scopes notes:read staff')).names).toEqual(['notes_list_notes']);
  });
});

describe('call', () => {
  test("has the profile's tools and features", async () => {
    const found = await command('call find_tools --args {"query":"note"} --profile finder');

    expect([found.status, found.stdout]).toEqual([0, expect.stringContaining('notes_read_note')]);
    expect((await command('call find_tools --args {"query":"note"}')).status).toBe(2);
  });

  test('says that the profile leaves a tool out', async () => {
    const { status, stderr } = await command('call notes_read_note --profile reader');

    expect([status, stderr]).toEqual([2, expect.stringContaining('is not in the profile "reader"')]);
  });
});

describe('connect', () => {
  test('passes the flag on stdio, under a name of its own', async () => {
    const { stdout, file } = await command('connect claude-desktop --profile reader');
    const args = [BIN, 'serve', '--config', file, '--transport', 'stdio', '--profile', 'reader'];

    expect(JSON.parse(stdout)).toEqual({
      mcpServers: {
        'acme-reader': { command: process.execPath, args, env: { XDG_DATA_HOME: process.env.XDG_DATA_HOME } },
      },
    });
  });

  test.each([
    [{}, 'http://127.0.0.1:8080/mcp/reader'],
    [{ path: '/' }, 'http://127.0.0.1:8080/reader'],
    [{ publicUrl: 'https://example.com/tools' }, 'https://example.com/tools/mcp/reader'],
  ])("gives the profile's URL under %j", async (http, url) => {
    const { stdout, stderr } = await command('connect cursor --profile reader', { transport: 'http', http });

    expect(JSON.parse(stdout)).toEqual({ mcpServers: { 'acme-reader': { url } } });
    expect(stderr).not.toContain('--profile');
  });
});

describe('serve', () => {
  test("logs each profile's URL, and --search leaves a profile's own choice", async () => {
    const cli = await serveHttp(['--config', FILE, '--search'], { cwd: projectWith() });
    const [, url = ''] = await cli.logged(/"profile":"plain","url":"([^"]+)"/);

    expect(url).toBe(`${cli.url}/plain`);
    expect(await namesOf({ client: await connectSecond(url) })).not.toContain('find_tools');
    expect(await namesOf({ client: await connectSecond(cli.url) })).toContain('find_tools');
  });

  test('keeps to the profile through reloads, and serves nothing once it is gone', async () => {
    const cwd = projectWith();
    const cli = await serveHttp(['--config', FILE, '--profile', 'reader', '--watch'], { cwd });
    const client = await connectSecond(cli.url);
    const save = (profiles: object) => writeFiles(cwd, { [FILE]: JSON.stringify({ ...CONFIG, profiles }) });
    expect(await namesOf({ client })).toEqual(['notes_list_notes']);

    save({ reader: { tools: { include: ['notes_read_*'] } } });
    await vi.waitFor(async () => expect(await namesOf({ client })).toEqual(['notes_read_note']), 20_000);
    save({});
    await cli.logged(/no longer has the profile/);
    await expect(client.listTools()).rejects.toThrow();
  });
});
