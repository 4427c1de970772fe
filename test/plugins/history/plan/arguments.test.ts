// A call goes unjudged only if a value that is needed was not kept.
import { type ConfigInput, z } from 'flowforge-mcp';
import { describe, expect, test } from 'vitest';
import { secretToken } from '../../../support/auth/issuer.js';
import { tool } from '../../../support/test-host.js';
import { JWT, keys, PAYLOADS, record, secretOf, shop } from './support.js';

type Verdict = 'none' | 'unjudged' | 'denied' | 'needs_approval' | 'invalid_arguments';
type Case = [name: string, changes: ConfigInput, verdict: Verdict];

const TEXT = { type: 'string' };
const FILE = { type: 'object', properties: { content: TEXT, path: TEXT } };
const PROPERTIES = {
  owner: TEXT,
  limit: { type: 'number' },
  password: TEXT,
  body: TEXT,
  files: { type: 'array', items: FILE },
};
const ARGS = {
  owner: 'acme',
  limit: 500,
  password: 'hunter2-hunter2',
  body: 'word '.repeat(10_000),
  files: [{ content: 'line '.repeat(10_000), path: 'a.md' }],
};

const withInput = (input: object) => ({ plugins: [shop(tool('post', { input: input as never }))] });
const withSchema = (properties: object = {}, more: object = {}) =>
  withInput({ type: 'object', properties: { ...PROPERTIES, ...properties }, ...more });
const deny = (when: string) => ({ policies: [{ name: 'p', action: 'deny', when }] });

async function expectVerdicts({ plan }: Awaited<ReturnType<typeof record>>, cases: Case[]) {
  const found: [string, string][] = [];
  for (const [name, changes] of cases) {
    const { changes: rows, unjudged } = await plan(changes);
    found.push([
      name,
      [...rows.map(({ effect }) => effect), ...(unjudged ? ['unjudged'] : [])].join() || 'none',
    ]);
  }
  expect(found).toEqual(cases.map(([name, , verdict]) => [name, verdict]));
}

const byPolicy = (cases: Record<string, Verdict>) =>
  Object.entries(cases).map(([when, verdict]): Case => [when, deny(when), verdict]);

describe('without payloads', () => {
  test('only what depends on the arguments is unjudged', async () => {
    const recorded = await record(withSchema({}, { additionalProperties: false }), [
      { name: 'post', args: ARGS },
    ]);

    await expectVerdicts(recorded, [
      ['the same config', {}, 'none'],
      [
        'other wording',
        withSchema({ owner: { ...TEXT, description: 'Whose.' } }, { additionalProperties: false }),
        'none',
      ],
      ['another schema', withSchema({}, { required: ['reason'] }), 'unjudged'],
      ['another schema, and a denial', { ...withSchema(), policies: [{ action: 'deny' }] }, 'denied'],
      ...byPolicy({
        'args.owner == "acme"': 'unjudged',
        '!has(args.owner)': 'unjudged',
        'false && args.owner == "acme"': 'none',
        'args.owner == "acme" && caller.name == "bob"': 'none',
        'args.owner == "acme" || tool.name == "post"': 'denied',
        'tool.name == "get" ? args.limit > 1 : false': 'none',
        'has(args.force)': 'none',
      }),
    ]);
    expect((await recorded.plan(deny('args.limit > 1'))).doubts).toEqual([
      'The policy "p" reads args.limit, but no arguments were kept. To judge later calls, set `history: { payloads: true }`.',
    ]);
  });

  test('a policy that the call has passed needs no arguments, until something that it may read changes', async () => {
    const own = { name: 'own', action: 'deny', when: '!(args.owner in caller.scopes)' };
    const trial = { name: 'trial', action: 'deny', when: 'args.limit > 1' };
    const config = {
      ...withSchema(),
      auth: keys({ ann: ['acme'] }),
      policies: [own, { ...trial, mode: 'warn' }],
    };
    const recorded = await record(config, [
      { name: 'post', args: { owner: 'acme', limit: 5 }, as: secretOf('ann') },
    ]);

    await expectVerdicts(recorded, [
      ['the same config', {}, 'none'],
      ['an approval beside it', { policies: [own, { action: 'approve', by: 'lead' }] }, 'needs_approval'],
      ['one that only warned', { policies: [own, trial] }, 'unjudged'],
      ['another condition', { policies: [{ ...own, when: 'args.owner != "acme"' }] }, 'unjudged'],
      ['other scopes', { auth: keys({ ann: ['other'] }) }, 'unjudged'],
      ['no auth', { auth: undefined }, 'unjudged'],
    ]);
  });

  test('a fixed value is known, unless it has a claim that was not kept', async () => {
    const plugin = shop(tool('post', { input: z.object({ owner: z.string(), title: z.string() }) }));
    const fixing = (owner: string) => ({
      plugins: [{ use: plugin, overrides: { post: { fixed: { owner } } } }],
    });
    const as = await secretToken({ team: 'ops', unit: 'acme' });
    const config = { ...fixing('acme'), auth: JWT, audit: { claims: ['team', 'region'] } };
    const recorded = await record(config, [{ name: 'post', args: { title: 'Hi' }, as }]);
    const claim = (name: string) => fixing(`\${caller:${name}}`);

    await expectVerdicts(recorded, [
      ['the same value', deny('args.owner != "acme"'), 'none'],
      ['another value', { ...fixing('other'), ...deny('args.owner != "acme"') }, 'denied'],
      ['a kept claim', { ...claim('team'), ...deny('args.owner == "ops"') }, 'denied'],
      ['a claim that the caller lacks', claim('region'), 'invalid_arguments'],
      ['a claim that was not kept', claim('unit'), 'unjudged'],
    ]);
  });

  test("a line's own arguments are used where they are whole", async () => {
    const args = { ...ARGS, files: [{ path: 'a.md' }], note: '{"a":1}' };
    const recorded = await record({ ...withSchema({ note: TEXT }), audit: { arguments: true } }, [
      { name: 'post', args },
    ]);

    await expectVerdicts(recorded, [
      ['the same config', {}, 'none'],
      ['a lower maximum', withSchema({ limit: { type: 'number', maximum: 100 } }), 'invalid_arguments'],
      ['a pattern for a cut text', withSchema({ body: { ...TEXT, pattern: '^w' } }), 'unjudged'],
      ...byPolicy({
        'args.owner == "acme"': 'denied',
        'args.files[0].path == "b.md"': 'none',
        'args.body.endsWith("…")': 'unjudged',
        'args.password == "(hidden)"': 'unjudged',
        'args.note.a == 1': 'unjudged',
      }),
    ]);
  });
});

describe('with payloads', () => {
  test('a hidden or cut value matters only where it is read', async () => {
    const recorded = await record({ ...withSchema(), ...PAYLOADS }, [{ name: 'post', args: ARGS }]);
    const strong = { password: { ...TEXT, pattern: '\\d' } };
    const { password: _, ...withoutPassword } = PROPERTIES;

    await expectVerdicts(recorded, [
      ['a new optional parameter', withSchema({ reason: TEXT }), 'none'],
      ['a new required one', withSchema({ reason: TEXT }, { required: ['reason'] }), 'invalid_arguments'],
      ['a pattern for the password', withSchema(strong), 'unjudged'],
      ['a pattern that a made-up one fits', withSchema({ password: { ...TEXT, pattern: 'x' } }), 'unjudged'],
      ['that, and a lower maximum', withSchema({ ...strong, limit: { maximum: 100 } }), 'invalid_arguments'],
      [
        'no password',
        withInput({ type: 'object', properties: withoutPassword, additionalProperties: false }),
        'invalid_arguments',
      ],
      ['a password that repair may read', withSchema({ password: { type: 'number' } }), 'unjudged'],
      ['a length that the body has', withSchema({ body: { ...TEXT, maxLength: 50_000 } }), 'none'],
      ['a length that it has not', withSchema({ body: { ...TEXT, maxLength: 49_999 } }), 'invalid_arguments'],
      [
        'a branch that the password chooses',
        withSchema({}, { if: { properties: strong }, else: { required: ['reason'] } }),
        'unjudged',
      ],
      [
        'fewer files',
        withSchema({ files: { type: 'array', items: FILE, maxItems: 0 } }),
        'invalid_arguments',
      ],
      ...byPolicy({
        'args.owner == "acme"': 'denied',
        'args.owner != "acme"': 'none',
        'args.missing == 1': 'denied',
        'has(args.password) && "body" in args': 'denied',
        'size(args.password) < 12': 'unjudged',
        'args.body.contains("secret")': 'unjudged',
        'args.body.contains("secret") && args.owner == "other"': 'none',
        'args.files.exists(file, file.path == "a.md")': 'denied',
        'size(args.files) > 1': 'none',
        'args.files.all(file, file.content != "")': 'unjudged',
        'args.files == [{"path": "a.md", "content": "x"}]': 'unjudged',
        'args.exists(key, args[key] == "y")': 'unjudged',
      }),
    ]);
    expect((await recorded.plan(withSchema({ limit: { type: 'number', maximum: 100 } }))).reasons).toEqual([
      'limit: got 500. It must be <= 100',
    ]);
  });

  test('a policy gets the arguments as the schema repairs and transforms them, though a secret cannot be checked', async () => {
    const input = z.object({
      owner: z.string().toLowerCase(),
      limit: z.number(),
      state: z.string().default('open'),
      token: z.string().regex(/^t-/),
    });
    const recorded = await record({ ...withInput(input), ...PAYLOADS }, [
      { name: 'post', args: { owner: 'ACME', limit: '5', token: 't-1234567' } },
    ]);

    await expectVerdicts(recorded, [
      ['the same config', {}, 'none'],
      ...byPolicy({
        'args.owner == "acme" && args.limit == 5 && args.state == "open"': 'denied',
        'args.owner != "acme"': 'none',
        '!has(args.token)': 'unjudged',
      }),
    ]);
  });

  test('an argument that the operator now fixes is refused', async () => {
    const plugin = shop(tool('post', { input: z.object({ owner: z.string() }) }));
    const { plan } = await record({ plugins: [plugin], ...PAYLOADS }, [
      { name: 'post', args: { owner: 'acme' } },
    ]);

    const found = await plan({
      plugins: [{ use: plugin, overrides: { post: { fixed: { owner: 'acme' } } } }],
    });

    expect(found.reasons).toEqual(['owner: the operator has set this. Leave it out.']);
  });
});
