import { afterAll, beforeAll, expect, test } from 'vitest';
import { ajv } from '../plugins/openapi/support.js';
import { connectFirst, serveArgs, textOf } from '../support/clients.js';
import { startGitea } from './server.js';

/** One pixel. */
const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

let gitea: Awaited<ReturnType<typeof startGitea>>;
beforeAll(async () => {
  gitea = await startGitea();
}, 180_000);
afterAll(() => gitea?.stop());

/** The SDK's client, on stdio to the command line. The base URL comes from Gitea's own document. */
function connect(redact: string[] = []) {
  const entry = { spec: `${gitea.url}/swagger.v1.json`, headers: { Authorization: `token ${gitea.token}` } };
  return connectFirst(serveArgs({ plugins: [], redact, apis: { gitea: { ...entry, required: true } } }));
}

test('each of its operations is a tool with a valid schema and its path parameters', async () => {
  const { tools } = await (await connect()).listTools();
  expect(tools).toHaveLength(467);
  expect(
    tools.find(({ name }) => name === 'gitea_issue_list_issues')?.inputSchema.properties?.select,
  ).toMatchObject({
    description: expect.stringMatching(/a list\. Each item has: id, number, .*user\.login/),
  });
  for (const { name, description = '', inputSchema } of tools) {
    expect(name).toMatch(/^gitea_\w{1,58}$/);
    expect(ajv.validateSchema(inputSchema), name).toBe(true);
    const placeholders =
      description
        .split('\n')
        .at(-1)
        ?.match(/(?<=\{)[^}]+/g) ?? [];
    expect(inputSchema.required ?? [], name).toEqual(expect.arrayContaining(placeholders));
  }
});

test('a repository gets a file, an issue and an image, and is deleted', async () => {
  const client = await connect();
  const repo = { owner: gitea.user, repo: 'demo' };
  const call = async (name: string, args: object) => {
    const { content, isError } = await client.callTool({ name: `gitea_${name}`, arguments: { ...args } });
    const blocks = content as { text?: string }[];
    return { blocks, text: blocks[0]?.text ?? '', isError: isError === true };
  };
  const json = async (name: string, args: object) => {
    const { text, isError } = await call(name, args);
    expect(isError, text).toBe(false);
    return JSON.parse(text);
  };

  const creation = { body: { name: 'demo', auto_init: true, private: true } };
  expect(await json('create_current_user_repo', creation)).toMatchObject({ full_name: `${gitea.user}/demo` });
  expect(await call('create_current_user_repo', creation)).toMatchObject({
    isError: true,
    text: expect.stringMatching(/409 Conflict.*already exists/s),
  });

  const file = { ...repo, filepath: 'docs/a b.png' };
  const created = await json('repo_create_file', { ...file, body: { content: PNG, message: 'Add a pixel' } });
  expect(created.content.path).toBe('docs/a b.png');
  expect((await call('repo_get_raw_file', file)).blocks).toEqual([
    { type: 'image', mimeType: 'image/png', data: PNG },
  ]);

  for (const title of ['Première & #1', 'Second'])
    await json('issue_create_issue', { ...repo, body: { title } });
  const page = await call('issue_list_issues', { ...repo, limit: 1, select: ['number', 'user.login'] });
  expect(JSON.parse(page.text)).toEqual([{ number: expect.any(Number), user: { login: gitea.user } }]);
  expect(page.blocks[1]?.text).toMatch(/Next page: .*page=2/);
  expect(await json('issue_get_issue', { ...repo, index: 1, select: ['title'] })).toEqual({
    title: 'Première & #1',
  });

  const edit = { ...repo, index: 1, select: ['state'] };
  expect((await call('issue_edit_issue', { ...edit, state: 'closed' })).text).toContain(
    'It belongs at body.state',
  );
  expect((await call('issue_edit_issue', { ...edit, body: { status: 'closed' } })).blocks).toMatchObject([
    { text: '{"state":"open"}' },
    { text: expect.stringContaining('body.status (Did you mean "state"?)') },
  ]);
  expect(await json('issue_edit_issue', { ...edit, body: { state: 'closed' } })).toEqual({ state: 'closed' });

  const upload = {
    ...repo,
    index: 1,
    name: 'a & b.png',
    body: { attachment: { base64: PNG, filename: 'pixel.png' } },
  };
  const attachment = await json('issue_create_issue_attachment', upload);
  expect(attachment.name).toBe('a & b.png');
  const stored = await fetch(attachment.browser_download_url, {
    headers: { authorization: `token ${gitea.token}` },
  });
  expect(Buffer.from(await stored.arrayBuffer()).toString('base64')).toBe(PNG);

  expect(await call('repo_delete', repo)).toMatchObject({
    isError: false,
    text: expect.stringContaining('204'),
  });
  expect(await call('repo_get', repo)).toMatchObject({ isError: true, text: expect.stringContaining('404') });
});

test('a key in a file is redacted within its Base64, which cannot be written back', async () => {
  const client = await connect(['secrets']);
  const call = async (name: string, args: object) =>
    textOf(await client.callTool({ name: `gitea_${name}`, arguments: { ...args } }));
  await call('create_current_user_repo', { body: { name: 'keys', auto_init: true } });
  const file = { owner: gitea.user, repo: 'keys', filepath: '.env' };
  await call('repo_create_file', { ...file, body: { content: btoa(`A=1\nB=ghp_${'aB3d'.repeat(9)}\n`) } });
  const { content, sha } = JSON.parse(await call('repo_get_contents', file));
  expect(atob(content)).toBe('A=1\nB=[redacted]\n');
  expect(await call('repo_update_file', { ...file, body: { content, sha } })).toContain('was not run');
});
