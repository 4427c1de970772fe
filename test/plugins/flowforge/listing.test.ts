import { readFile } from 'node:fs/promises';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import { withCatalog } from '../../support/flowforge/docs.js';
import { sharedHost } from './harness.js';

const reset = sharedHost();

const DOCS = '../../../docs/flowforge.md';
const readDocs = () => readFile(new URL(DOCS, import.meta.url), 'utf8');

async function list() {
  const { client, findings } = reset().host;
  const listing = {
    instructions: client.getInstructions(),
    tools: (await client.listTools()).tools,
    resources: (await client.listResources()).resources,
    resourceTemplates: (await client.listResourceTemplates()).resourceTemplates,
    prompts: (await client.listPrompts()).prompts,
  };
  return { findings, listing };
}

test('the validator has nothing to say', async () => {
  expect((await list()).findings).toEqual([]);
});

test('the listing is the reviewed one', async () => {
  const { listing } = await list();
  await expect(`${JSON.stringify(listing, null, 2)}\n`).toMatchFileSnapshot('__snapshots__/listing.json');
});

test('the docs show the current catalog', async () => {
  await expect(withCatalog(await readDocs(), (await list()).listing)).toMatchFileSnapshot(DOCS);
});

test("the docs' globs select as many tools as they say", async () => {
  const names = (await list()).listing.tools.map(({ name }) => name);
  const jobs = [...(await readDocs()).matchAll(/\| `--tools (.+)` \| (\d+) \|/g)];
  expect(jobs.length).toBeGreaterThan(0);
  for (const [, globs = '', count] of jobs) {
    const matches = picomatch(globs.replaceAll("'", '').split(' '));
    expect(names.filter((name) => matches(name)).length, globs).toBe(Number(count));
  }
});
