import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createTestHost } from 'flowforge-mcp/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import notes from '../../plugins/notes/index.js';
import { project } from '../support/process.js';

async function start(files = {}) {
  const root = project({ 'secret.md': 'outside', ...files });
  const host = await createTestHost({ plugins: [{ use: notes, options: { folder: join(root, 'notes') } }] });
  onTestFinished(host.close);
  return { root, host };
}

test('a note is written, listed, found, read and deleted', async () => {
  const { host } = await start();
  expect((await host.call('notes_list_notes')).structuredContent).toEqual({ names: [] });
  await host.call('notes_write_note', { name: 'to buy', content: '# Shop\nOat milk' });
  await host.call('notes_write_note', { name: 'ideas.md', content: 'None yet' });
  expect((await host.call('notes_list_notes')).structuredContent).toEqual({ names: ['ideas', 'to buy'] });
  expect((await host.call('notes_search_notes', { query: 'OAT' })).structuredContent).toEqual({
    matches: [{ name: 'to buy', line: 'Oat milk' }],
  });
  expect((await host.call('notes_read_note', { name: 'ideas' })).text).toBe('None yet');
  await host.call('notes_delete_note', { name: 'ideas' });
  expect(await host.call('notes_read_note', { name: 'ideas' })).toMatchObject({
    isError: true,
    text: expect.stringContaining('no note'),
  });
});

test('every written note is listed, and every listed name leads to its own file', async () => {
  const { host } = await start({ 'notes/a.md.md': 'stray' });
  const longest = 'n'.repeat(80);
  for (const name of [longest, 'b.md.md']) await host.call('notes_write_note', { name, content: name });
  expect((await host.call('notes_list_notes')).structuredContent).toEqual({ names: ['b', longest] });
});

test('a note saved with a BOM and CRLF is found like a clean one', async () => {
  const { host } = await start({ 'notes/a.md': '\uFEFFfirst\r\nsecond\r\n' });
  expect((await host.call('notes_search_notes', { query: 'first' })).text).toBe(
    '{"matches":[{"name":"a","line":"first"}]}',
  );
});

test('a note that is not UTF-8 is named, and the others are still searched', async () => {
  const { host } = await start({ 'notes/a.md': Buffer.from('café', 'latin1'), 'notes/b.md': 'café' });
  const refusal = expect.stringContaining('"a" is not UTF-8');
  expect(await host.call('notes_read_note', { name: 'a' })).toMatchObject({ isError: true, text: refusal });
  expect((await host.call('notes_search_notes', { query: 'caf' })).structuredContent).toEqual({
    matches: [{ name: 'b', line: 'café' }],
    skipped: [refusal],
  });
});

test.each(['../secret', '..\\secret', '/etc/hostname', '..', 'a/../../secret', 'a\0', ''])(
  '%j is no name',
  async (name) => {
    const { host, root } = await start({ 'notes/a.md': '' });
    for (const [tool, more] of [['read'], ['write', { content: 'x' }], ['delete']] as const) {
      expect((await host.call(`notes_${tool}_note`, { name, ...more })).text).toContain('Use a plain name');
    }
    await expect(
      host.client.readResource({ uri: `notes://${encodeURIComponent(name)}` }),
    ).rejects.toMatchObject({ code: -32602 });
    expect(readFileSync(join(root, 'secret.md'), 'utf8')).toBe('outside');
  },
);

test('a link is never followed', async () => {
  const { host, root } = await start({ 'notes/a.md': '' });
  symlinkSync(join(root, 'secret.md'), join(root, 'notes/link.md'));
  expect((await host.call('notes_read_note', { name: 'link' })).isError).toBe(true);
  expect((await host.call('notes_search_notes', { query: 'outside' })).structuredContent).toEqual({
    matches: [],
  });
  await host.call('notes_write_note', { name: 'link', content: 'new' });
  expect(readFileSync(join(root, 'secret.md'), 'utf8')).toBe('outside');
});

test('a client that can be asked is asked before a delete', async () => {
  const { host, root } = await start({ 'notes/a.md': 'keep' });
  const declined = await host.call('notes_delete_note', { name: 'a' }, { answers: [false] });
  expect(declined).toMatchObject({ isError: true, asked: ['Delete the note "a"?'] });
  expect(existsSync(join(root, 'notes/a.md'))).toBe(true);
  await host.call('notes_delete_note', { name: 'a' }, { answers: [true] });
  expect(existsSync(join(root, 'notes/a.md'))).toBe(false);
});

test('a note is a resource that completes its name and announces changes', async () => {
  const { host } = await start({ 'notes/to buy.md': 'old', 'notes/ideas.md': '' });
  const uri = 'notes://to%20buy';
  const updated: string[] = [];
  host.client.setNotificationHandler(
    'notifications/resources/updated',
    ({ params }) => void updated.push(params.uri),
  );
  await host.client.subscribeResource({ uri });
  await host.call('notes_write_note', { name: 'ideas', content: 'other' });
  await host.call('notes_write_note', { name: 'to buy', content: 'new' });
  await vi.waitFor(() => expect(updated).toEqual([uri]));
  expect((await host.client.readResource({ uri })).contents).toEqual([
    { uri, mimeType: 'text/markdown', text: 'new' },
  ]);
  const ref = { type: 'ref/resource', uri: 'notes://{name}' } as const;
  expect(
    (await host.client.complete({ ref, argument: { name: 'name', value: 't' } })).completion.values,
  ).toEqual(['to buy']);
});
