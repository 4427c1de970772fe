import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { createPostgres } from '../examples/postgres.js';
import { operator } from '../plugins/sign-in/operator/support.js';
import { SECRET } from '../support/auth/issuer.js';
import { project } from '../support/process.js';
import { PATIENTLY, TaskClient } from '../tasks/client.js';
import { holdsTasks, holdsThroughKills, keepsHeldTasks } from '../tasks/hold-suite.js';
import { isSharedByHosts, ON_ANOTHER_MACHINE, survivesItsHosts } from '../tasks/sharing-suite.js';
import { behavesAsAStore } from '../tasks/store-suite.js';
import { taskHost } from '../tasks/task-host.js';

const postgres = await createPostgres('select 1');
beforeAll(() => postgres.start().then(() => {}));
afterAll(() => postgres.remove());

async function newStore() {
  const name = `tasks_${randomUUID().slice(0, 8)}`;
  await postgres.query(`create database ${name}`);
  return { store: postgres.url.replace(/postgres$/, name), storeKey: SECRET };
}

describe('tasks on SQLite', () => survivesItsHosts(() => ({ tasks: { folder: project() } })));

describe.each([
  ['SQLite', () => ({ store: join(project(), 'store.db') })],
  ['PostgreSQL', newStore],
])('held tasks on %s', (_, store) => {
  for (const suite of [holdsTasks, keepsHeldTasks, holdsThroughKills]) suite(store);
});

describe('tasks on PostgreSQL', () => {
  behavesAsAStore(newStore);
  isSharedByHosts(newStore);
  survivesItsHosts(newStore, ON_ANOTHER_MACHINE);

  it('keeps the result of a task that ends while the database is away', async () => {
    const host = await taskHost(await newStore());
    const client = new TaskClient(host.url);
    const id = await client.start('hold');
    const { finish } = await vi.waitUntil(() => host.held[0], PATIENTLY);
    await postgres.stop();
    finish('kept');
    expect((await client.ask('get', id)).error.message).toContain('unavailable');
    await postgres.start();
    expect(await client.textOf(id)).toBe('kept');
    expect([host.held.length, host.outcomesOf(id)]).toEqual([1, ['task_started', 'ok']]);
  });
});

it("a key's owner is kept in PostgreSQL", async () => {
  const { addKey, listKeys } = operator(await newStore());
  await addKey('ci', '--owner', 'lead@example.com');
  expect(await listKeys()).toMatchObject([{ name: 'ci', owner: 'lead@example.com' }]);
});
