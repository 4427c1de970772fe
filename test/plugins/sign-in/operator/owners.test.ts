import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Context, isSamePerson, personOf } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { bearer } from '../../../support/auth/guard.js';
import { secretToken } from '../../../support/auth/issuer.js';
import { ROOT } from '../../../support/process.js';
import { tool } from '../../../support/test-host.js';
import { TaskClient } from '../../../tasks/client.js';
import { JWT, KEYS, operator } from './support.js';

const whose = tool('whose', {
  task: 'required',
  run: (_, ctx: Context) => JSON.stringify({ owner: ctx.tokenInfo?.owner, person: personOf(ctx) }),
});

test('a key is the same person as its owner, through any chain of keys, and as their other keys', async () => {
  const inConfig = (name: string, owner: string) => ({
    name,
    owner,
    secret: `the-secret-of-${name}`,
    scopes: [],
  });
  const keys = [inConfig('laptop', 'Lead@Example.com'), inConfig('script', 'laptop')];
  const { addKey, cli, serve } = operator({ auth: [{ ...KEYS, keys }, JWT] });
  const credentials = {
    lead: await secretToken({ sub: 'u1', email: 'lead@example.com' }),
    script: 'the-secret-of-script',
    // Before the key that owns it.
    grandchild: await addKey('grandchild', '--owner', 'child'),
    child: await addKey('child', '--owner', 'parent'),
    parent: await addKey('parent', '--owner', 'script'),
    clerk: await secretToken({ sub: 'u2', preferred_username: 'u1', owner: 'u1' }),
    clerks: await addKey('clerks', '--owner', 'u2'),
    loop: await addKey('loop', '--owner', 'loop'),
    nobodys: await addKey('nobodys'),
  };
  await cli('keys', 'revoke', 'parent');
  const { url } = await serve({ plugins: [[whose]] });
  const { parent, ...active } = credentials;
  const callers = await Promise.all(
    Object.entries(active).map(async ([name, credential]) => {
      const client = new TaskClient(url, bearer(credential));
      return { name, ...JSON.parse(await client.textOf(await client.start('whose'))) };
    }),
  );
  const sameAs = ({ person }: (typeof callers)[number]) =>
    callers.flatMap((other) => (isSamePerson(person, other.person) ? other.name : [])).join();
  expect(callers.map(sameAs)).toEqual([
    ...Array(4).fill('lead,script,grandchild,child'),
    ...Array(2).fill('clerk,clerks'),
    'loop',
    'nobodys',
  ]);
  expect(callers.map(({ owner }) => owner ?? '-').join()).toBe('-,laptop,child,parent,-,u2,loop,-');
});

test('keys from before there were owners are listed beside one that has an owner', async () => {
  const { store, addKey, cli, listKeys } = operator();
  copyFileSync(join(ROOT, 'test/fixtures/identity-1/store.db'), store);
  await addKey('new', '--owner', ' lead@example.com ');
  expect(await listKeys()).toMatchObject([...Array(3).fill({ owner: null }), { owner: 'lead@example.com' }]);
  expect((await cli('keys', 'list')).stdout).toMatch(/ OWNER +SCOPES\n.* lead@example.com +vault:read\n$/s);
});

test.each(['', 'a\nb', 'x'.repeat(513)])('a bad --owner is refused (%#)', async (owner) => {
  const { status, stderr } = await operator().cli('keys', 'add', 'ci', '--scopes', 'a', '--owner', owner);
  expect([status, stderr]).toEqual([2, expect.stringContaining('ISSUER#SUB')]);
});
