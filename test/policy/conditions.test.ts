import { ExactNumber, z } from 'flowforge-mcp';
import { describe, expect, test } from 'vitest';
import { compileCondition } from '../../plugins/policy/condition/index.js';
import { tool } from '../support/test-host.js';
import { policyHost, READ_ONLY } from './support.js';

const ctx = { tokenInfo: undefined, callerId: undefined };

async function evaluate(source: string, args: object, ms = 1000) {
  const call = { args, ctx, plugin: 'shop', listing: { name: 'buy' } };
  return (await compileCondition(source)).evaluate(call as never, { ms });
}

describe('values', () => {
  test.each([
    ['args.n == 5', { n: 5 }, true],
    ['args.n > 100', { n: 100.5 }, true],
    ['args.n in [1, 2]', { n: 2 }, true],
    ['args.n + 1 == 6 && 1 - args.n == -4 && args.n * 2 == 10 && args.n % 2 == 1', { n: 5 }, true],
    ['args.cents / 100 > 10', { cents: 1050 }, true],
    ['args.id == 9007199254740993', { id: new ExactNumber('9007199254740993') }, true],
    ['args.id == 9007199254740992', { id: new ExactNumber('9007199254740993') }, false],
    ['args.n > 100', { n: new ExactNumber('1e999') }, true],
    ['args.n > 100', { n: new ExactNumber('9'.repeat(500)) }, true],
    ['args.n > 100.5', { n: 101n }, true],
    ['args.at > timestamp("2020-01-01T00:00:00Z")', { at: new Date('2021-01-01') }, true],
    ['args.url.startsWith("https://example.com/")', { url: new URL('https://example.com/a') }, true],
    ['"a" in args.set && args.map.b == 1', { set: new Set(['a']), map: new Map([['b', 1]]) }, true],
    ['size(args.data) == 2', { data: Buffer.from('ab') }, true],
    ['args.a.constructor == "x" && size(args.a) == 2', { a: { constructor: 'x', toJSON: 1 } }, true],
    ['has(args.constructor) || "toString" in args', {}, false],
    ['args["__proto__"].a == 1', JSON.parse('{"__proto__":{"a":1}}'), true],
    ['has(args.a) && args.a == null', { a: null }, true],
    ['has(args.a)', { a: undefined }, false],
    ['args.?a.orValue("none") == "none"', {}, true],
    ['!(args.a in caller.claims.?groups.orValue([]))', { a: 'red' }, true],
    ['args.exists(key, key == "b") && size(args) == 2', { a: 1, b: 2 }, true],
    ['args[args.key] == 1', { key: 'b', b: 1 }, true],
    ['args.files.exists(tool, tool.path == "a")', { files: [{ path: 'b' }, { path: 'a' }] }, true],
    ['cel.bind(f, args.filter, f.state == "open")', { filter: { state: 'open' } }, true],
    ['args.a.matches("(?i)^PROD") && matches(args.a, "-1$")', { a: 'prod-1' }, true],
    ['args.all.exists(a, a.matches("^" + args.start))', { all: ['ab'], start: 'a' }, true],
    ['has(args.body.private)', { body: '{"name":"a"}' }, false],
    ['args.files.exists(f, f.path == "a")', { files: [{ path: 'b' }], other: { Path: 'a' } }, false],
    ['args.steps.exists(s, s.path == "a")', { steps: [{ path: 'b', env: { PATH: 'a' } }] }, false],
    ['args.steps[0].name == "a"', { steps: [{ name: 'a', tags: { Name: 'b' } }] }, true],
    ['args.path.startsWith("docs/")', { path: 'docs/a/../b' }, true],
    ['args.url.startsWith("https://example.com/a/")', { url: 'https://example.com/a/b' }, true],
    ['args.text.startsWith("import")', { text: "import '../../a';" }, true],
    ['args.a.matches("^(a+)+$")', { a: `${'a'.repeat(5000)}!` }, false],
  ])('%s', async (source, args, expected) => {
    expect(await evaluate(source, args)).toBe(expected);
  });

  test('are those that the tool gets: repaired, with defaults, fixed and transformed', async () => {
    const input = z.object({
      count: z.number().describe('How many, e.g. 2.'),
      size: z.string().default('large').describe('The size, e.g. small.'),
      shop: z.string().describe('The shop, e.g. north.'),
      day: z
        .string()
        .transform((text) => new Date(text))
        .describe('The day, e.g. 2030-01-01.'),
    });
    const when =
      'args.count == 3 && args.size == "large" && args.shop == "south" && args.day.getFullYear() == 2031';
    const host = await policyHost([{ when, action: 'deny' }], {
      plugins: [{ use: [tool('buy', { input })], overrides: { buy: { fixed: { shop: 'south' } } } }],
    });
    expect((await host.call('buy', { count: '3', day: '2031-05-05' })).text).toContain('denies this call');
    expect((await host.call('buy', { count: '4', day: '2031-05-05' })).text).toBe('buy');
  });

  test("have a JSON Schema's defaults, and the spellings that it declares", async () => {
    const text = { type: 'string', description: 'A name, e.g. a.' };
    const properties = {
      owner: { ...text, default: 'blue' },
      files: { ...text, type: 'array', items: { type: 'object', properties: { path: text, Path: text } } },
    };
    const when = 'has(args.owner) && args.owner != "red" || args.?files.orValue([]).exists(f, f.path == "a")';
    const host = await policyHost([{ when, action: 'deny' }], {
      plugins: [tool('push', { input: { type: 'object', properties } })],
    });
    expect((await host.call('push')).text).toContain('denies this call');
    expect((await host.call('push', { owner: 'red', files: [{ path: 'b', Path: 'a' }] })).text).toBe('push');
  });

  test("a hint that a tool leaves out has MCP's default", async () => {
    const plugins = [tool('plain'), tool('look', READ_ONLY)];
    const when =
      'tool.annotations.destructiveHint && !tool.annotations.readOnlyHint && tool.annotations.openWorldHint';
    const host = await policyHost([{ when, action: 'deny' }], { plugins });
    expect((await host.call('plain')).text).toContain('denies this call');
    expect((await host.call('look')).text).toBe('look');
  });

  test('without authentication the caller is anonymous, with no scopes and no claims', async () => {
    const when = 'caller.name == "anonymous" && !("admin" in caller.scopes) && size(caller.claims) == 0';
    expect(await evaluate(when, {})).toBe(true);
  });
});

describe('an error', () => {
  test.each([
    ['args.owner == "a"', {}, 'args.owner is missing'],
    ['"a" in caller.claims.groups', {}, 'caller.claims.groups is missing'],
    ['args.a', { a: 'hush' }, 'neither true nor false'],
    ['args.a > 1', { a: 'hush' }, 'wrong type'],
    ['bool(args.a)', { a: 'hush' }, 'bool_conversion_error'],
    ['args.m[args.a] == 1', { a: 'hush', m: {} }, 'no_such_key'],
    ['duration(args.a) > duration("1s")', { a: 'xhush' }, 'invalid_duration'],
    ['"a".matches(args.a)', { a: 'hush(' }, 'not valid'],
    ['has(args.owner)', { Owner: 'hush' }, 'another letter case'],
    ['args.repo.owner == "b"', { repo: { owner: 'a', OWNER: 'hush' } }, 'another letter case'],
    ['has(args.dry_run)', { dryRun: 'hush' }, 'another letter case'],
    ['args.files.exists(f, f.path == "a")', { files: [{ path: 'b', Path: 'hush' }] }, 'another letter case'],
    ['args.files[0].to.?path.hasValue()', { files: [{ to: { PATH: 'hush' } }] }, 'another letter case'],
    [
      'args.files.exists(k, args.files[k].path == "a")',
      { files: { a: { Path: 'hush' } } },
      'another letter case',
    ],
    ['args.files.exists(f, "path" in f)', { files: [{ Path: 'hush' }] }, 'another letter case'],
    ['has(args.body.private)', { body: ' {"priv\\u0061te":"hush"}' }, 'JSON text or a list'],
    ['args.?body.?private.hasValue()', { body: [{ private: 'hush' }] }, 'JSON text or a list'],
    ['args.path.startsWith("docs/")', { path: 'docs/../hush' }, 'a path'],
    ['args.path.startsWith("/etc/")', { path: '/hush/..//etc/a' }, 'a path'],
    ['args.all.exists(p, p.startsWith(".ci/"))', { all: ['./.ci/hush'] }, 'a path'],
  ])('in %s has a reason that quotes no value', async (source, args, reason) => {
    const result = await evaluate(source, args);
    expect(result).toEqual({ error: expect.stringContaining(reason) });
    expect(JSON.stringify(result)).not.toContain('hush');
  });

  test.each([
    ['args.a.all(x, args.a.all(y, args.a.all(z, x + y + z >= 0)))', { a: Array(5000).fill(1) }, { a: [1] }],
    ['duration(args.a) > duration("1s")', { a: '1'.repeat(20_000) }, { a: '1h' }],
  ])('ends %s when its time is up, and the next call is judged as usual', async (source, large, small) => {
    const condition = await compileCondition(source);
    const judge = (args: object, ms: number) =>
      condition.evaluate({ args, ctx, listing: {} } as never, { ms });
    expect(judge(large, 20)).toEqual({ error: 'it takes too long on arguments of this size' });
    expect(judge(small, 1000)).toBe(true);
  });

  test.each(['deny', 'confirm'])('denies under the action %s', async (action) => {
    const host = await policyHost([{ name: 'own', when: 'args.owner != "a"', action }]);
    expect((await host.call('anything')).text).toBe(
      'anything was not run: the policy "own" could not be evaluated, as args.owner is missing.',
    );
    await expect
      .poll(() => host.lines)
      .toMatchObject([
        { outcome: 'denied', policy: 'own', policyEffect: 'deny', policyError: 'own: args.owner is missing' },
      ]);
  });
});

describe('a mistake stops startup', () => {
  test.each([
    [{ when: 'args.a == ' }, /policies\.0\.when: Unexpected token.*column 11\)\n {4}args\.a == \n {14}\^/],
    [{ when: 'true &&\n  arg.a' }, /Unknown variable: arg \(at line 2, column 3\)/],
    [{ when: 'args.a.startswith("x")' }, /no matching overload for 'dyn\.startswith/],
    [{ when: 'has(caller.claim.a)' }, /caller has no field "claim"\. Did you mean "claims"\?/],
    [{ when: 'tool.annotations.readonlyHint' }, /Did you mean "readOnlyHint"\?/],
    [{ when: 'tool.name == 5' }, /no such overload: string == int/],
    [{ when: 'tool.name' }, /must give true or false/],
    [{ when: 'args.a.matches("(?=a)")' }, /no RE2 pattern/],
    [{ action: 'approve' }, /policies\.0\.by: With `action: approve`, give the scope/],
    [{ by: 'lead' }, /Only `action: approve` has an approver/],
    [{ action: 'allow' }, /policies\.0\.action/],
    [{ tools: [] }, /An empty list matches no tool/],
    [{ tool: ['a'] }, /Did you mean "tools"\?/],
  ])('%j', async (policy, message) => {
    await expect(policyHost([{ action: 'deny', ...policy }])).rejects.toMatchObject({
      code: 'config',
      message: expect.stringMatching(message),
    });
  });

  test('two policies of one name', async () => {
    const policy = { name: 'a', action: 'deny' };
    await expect(policyHost([policy, policy])).rejects.toThrow('An earlier policy has this name');
  });
});
