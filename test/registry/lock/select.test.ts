// An API's `select` names the fields of its answer, so it changes with the host and with the answer's schema.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectSecond } from '../../support/clients.js';
import { project, run } from '../../support/process.js';

const json = (properties: object) => ({ 'application/json': { schema: { type: 'object', properties } } });
const operation = (operationId: string, summary: string) => ({
  operationId,
  summary,
  responses: { 200: { description: 'The parcel.', content: json({ weight: { type: 'number' } }) } },
});
const api = {
  openapi: '3.0.3',
  info: { title: 'Parcels', version: '1' },
  paths: {
    '/parcel': {
      get: operation('getParcel', 'Get the parcel'),
      post: operation('sendParcel', 'Send a parcel'),
    },
    '/label': { get: operation('getLabel', 'Get the label') },
  },
};

test('a tool that differs from the lock only in select is listed as it was locked', async () => {
  const config = { apis: { post: { spec: 'api.json', baseUrl: 'http://127.0.0.1:1' } } };
  const folder = project({ 'api.json': JSON.stringify(api), 'config.json': JSON.stringify(config) });
  const flags = ['--config', join(folder, 'config.json')];
  await run(['lock', ...flags]);

  const file = join(folder, 'flowforge.lock.json');
  const lock = JSON.parse(readFileSync(file, 'utf8'));
  const { post_get_parcel: read, post_send_parcel: write, post_get_label: other } = lock.plugins.post.tools;
  // As 0.4.0 locked them: no fields on a read, and no select on a write.
  for (const { inputSchema } of [read, other])
    inputSchema.properties.select.description = 'Dotted paths to keep.';
  delete write.inputSchema.properties.select;
  other.description = 'Get another label';
  writeFileSync(file, JSON.stringify(lock));

  const client = await connectSecond(['serve', ...flags]);
  expect((await client.listTools()).tools).toEqual([read, write]);
  const refusal = JSON.stringify(
    await client.callTool({ name: 'post_get_parcel', arguments: { select: 5 } }),
  );
  expect(refusal).toContain('About select: Dotted paths to keep.');
  expect(refusal).not.toContain('weight');
  expect(await run(['lock', '--check', ...flags])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('weight'),
  });
});
