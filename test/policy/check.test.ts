import { type CheckRequest, type ConfigInput, definePlugin, z } from 'flowforge-mcp';
import { describe, expect, test } from 'vitest';
import { checkPlugins } from '../../core/cli/check-plugins.js';
import { parseConfig } from '../../core/config/parse.js';
import { guard } from '../support/hooks.js';
import { capturedLog, namesOf, source, tool } from '../support/test-host.js';
import { anything, type Policies, policyHost, READ_ONLY, withOwner } from './support.js';

const owned = (name: string) =>
  tool(name, { input: z.object({ owner: z.string().describe('The owner, e.g. acme.') }) });
const git = [owned('git_get'), tool('git_search', READ_ONLY), tool('git_rename_repo')];

async function check(policies: Policies, config: ConfigInput = {}) {
  const base = { plugins: [git], log: { level: 'silent' }, rules: { 'similar-tools': 'off' } };
  const { findings, rejections } = await checkPlugins(parseConfig({ ...base, policies, ...config }));
  const own = findings.filter(({ rule }) => rule === 'policy');
  return [...own.map(({ severity, message }) => `${severity}: ${message}`), ...rejections];
}

const deny = (more: object) => [{ name: 'p', action: 'deny', ...more }];
const silent = (name: string) => definePlugin({ name, foreign: true, sources: [class Silent {}] });

describe('check', () => {
  test('reports each alternative that matches no tool', async () => {
    expect(await check(deny({ tools: ['git_{get,serch}', 'zzz_*', '!nothing'] }))).toEqual([
      'error: In the policy "p", "git_serch" matches no tool. Did you mean "git_search"?',
      'error: In the policy "p", "zzz_*" matches no tool.',
      'warn: In the policy "p", "nothing" matches no tool.',
    ]);
  });

  test('takes the name of a meta tool, but not a glob for one or a redirect', async () => {
    expect(await check(deny({ tools: ['find_tools', 'find_*', 'call_tool'] }), { search: true })).toEqual([
      expect.stringContaining('error: In the policy "p", "find_*" matches no tool.'),
      `error: The policy "p" never applies to search's call_tool, which only passes a call on.`,
    ]);
  });

  test('reports an argument that no matched tool has', async () => {
    expect(await check(deny({ when: 'has(args.ownr)' }))).toEqual([
      'error: The policy "p" reads the argument "ownr", which none of its tools has. Did you mean "owner"?',
    ]);
  });

  test.each([
    [
      'has(args.owner) && !(args.owner in caller.claims.groups)',
      'These slip past it: git_search, git_rename_repo.',
    ],
    ['"owner" in args ? args["owner"] != "a" : false', 'These slip past it: git_search, git_rename_repo.'],
    ['args.owner.startsWith("a")', 'These are always denied: git_search, git_rename_repo.'],
    ['!has(args.owner) || args.owner != "a"', 'These are always denied: git_search, git_rename_repo.'],
    [
      '!tool.annotations.readOnlyHint && args.owner != "a"',
      'These slip past it: git_search. These are always denied: git_rename_repo.',
    ],
    [
      'args.owner != "a" && caller.name == "b"',
      'For these, the rest of the condition decides: git_search, git_rename_repo.',
    ],
  ])('lists the tools that lack the argument of %s', async (when, outcome) => {
    expect(await check(deny({ when }))).toEqual([
      `warn: The policy "p" reads the argument "owner", which some of its tools lack. ${outcome}`,
    ]);
  });

  test('does not say that a tool slips past which another policy always denies', async () => {
    const find = tool('git_find', {
      input: z.object({ owner: z.string().optional().describe('E.g. acme.') }),
    });
    const policies = [
      ...deny({ when: 'has(args.owner) && args.owner != "a"' }),
      { tools: ['git_{find,rename_repo}'], action: 'deny' },
      { tools: ['git_search'], action: 'deny', mode: 'warn' },
    ];
    expect(await check(policies, { plugins: [[...git, find]] })).toEqual([
      'warn: The policy "p" reads the argument "owner", which some of its tools lack. These slip past it: git_search.',
    ]);
  });

  test('lists the tools whose calls slip past by leaving an optional argument out', async () => {
    const body = z
      .object({ owner: z.string().describe('The owner, e.g. acme.') })
      .describe('The fields to set.');
    const input = z.object({
      owner: z.string().default('a').describe('The owner, e.g. acme.'),
      force: z.boolean().optional().describe('Whether to overwrite.'),
      body: body.optional(),
    });
    const use = [owned('git_get'), withOwner('git_find'), withOwner('git_own'), tool('git_set', { input })];
    const plugins = [{ use, overrides: { git_own: { fixed: { owner: 'a' } } } }];
    const optional = async (when: string, tools = ['*']) =>
      (await check(deny({ when, tools }), { plugins })).filter((finding) => finding.includes('optional'));
    expect(await optional('has(args.owner) && args.owner != "a"')).toEqual([
      'warn: The policy "p" reads the argument "owner", which is optional. These slip past it when a call leaves that out: git_find.',
    ]);
    expect(
      await optional('has(args.body) && has(args.body.owner) && args.body.owner != "a"', ['git_set']),
    ).toEqual([expect.stringMatching(/"body.owner", which is optional.*: git_set\.$/)]);
    for (const when of [
      'args.?owner.orValue("") != "a"',
      'args.owner != "a"',
      'has(args.force) && args.force',
    ])
      expect(await optional(when)).toEqual([]);
  });

  test('takes two swapped letters for the likeliest typo', async () => {
    const plugins = [
      [
        tool('git_sort', { input: z.object({ order: z.string().describe('The order, e.g. name.') }) }),
        owned('git_get'),
      ],
    ];
    expect(await check(deny({ when: 'has(args.onwer)' }), { plugins })).toEqual([
      expect.stringMatching(/Did you mean "owner"/),
    ]);
  });

  test('lists the tools that take the same name in another place', async () => {
    const owner = z.string().describe('The owner, e.g. acme.');
    const body = z.object({ owner }).describe('The fields to set.');
    const plugins = [
      [
        withOwner('git_get'),
        tool('git_move', { input: z.object({ owner, body }) }),
        tool('git_copy', { input: z.object({ owner, owner_query: owner }) }),
      ],
    ];
    expect(await check(deny({ when: 'args.owner != "a"' }), { plugins })).toEqual([
      'warn: The policy "p" reads the argument "owner", but not these of the same name: body.owner of git_move, owner_query of git_copy.',
    ]);
    const when = 'args.owner != "a" || has(args.body.owner)';
    expect(await check(deny({ when, tools: ['git_move'] }), { plugins })).toEqual([]);
  });

  test('knows fixed, nested and free-form arguments', async () => {
    const body = z
      .object({ state: z.string().describe('The state, e.g. open.') })
      .describe('The fields to set.');
    const plugins = [
      {
        use: [withOwner('git_get'), tool('git_set', { input: z.object({ body }) }), anything],
        overrides: { git_get: { fixed: { owner: 'a' } } },
      },
    ];
    const policies = [
      { tools: ['git_get', 'anything'], when: 'args.owner == "a"', action: 'deny' },
      {
        name: 'p',
        tools: ['git_set'],
        when: 'args.body.state == "a" || args.body.stat.size() > 1',
        action: 'deny',
      },
    ];
    expect(await check(policies, { plugins })).toEqual([
      'error: The policy "p" reads the argument "body.stat", which none of its tools has. Did you mean "state"?',
    ]);
  });

  test('does not blame a policy for the tools of a server that has listed none', async () => {
    const policies = deny({ tools: ['crm_*', '*_export', 'git_gett', 'git_search'], when: 'has(args.id)' });
    expect(await check(policies, { plugins: [git, silent('crm')] })).toEqual([
      'error: In the policy "p", "git_gett" matches no tool. Did you mean "git_get"?',
      expect.stringMatching(/^warn: .* slip past it: git_search\.$/),
    ]);
  });

  test("runs any plugin's check hook, and reports one that throws", async () => {
    const own = guard('check', ({ unmatched }: CheckRequest) =>
      unmatched(['git_{get,gett}']).map(({ glob, hint }) => ({
        rule: 'policy',
        severity: 'warn',
        message: glob + hint,
      })),
    );
    const broken = guard('check', () => Promise.reject(new Error('No luck.')), 'broken');
    expect(await check([], { plugins: [git, own, broken] })).toEqual([
      'warn: git_gett Did you mean "git_get"?',
      expect.stringContaining('Its check hook failed: Error: No luck.'),
    ]);
  });
});

describe('while serving', () => {
  test('a misspelled name is logged, and the tool that it was meant for is withheld', async () => {
    const log = capturedLog();
    const host = await policyHost(deny({ tools: ['git_rename_rpeo'], when: 'true' }), {
      plugins: git,
      log: { level: 'warn' },
    });
    expect(await namesOf(host)).toEqual(['git_get', 'git_search']);
    await expect(host.call('git_rename_repo')).rejects.toThrow('Unknown tool');
    expect(log.matching(/\[policy\]: In the policy "p", "git_rename_rpeo" matches no tool/)).toHaveLength(1);
  });

  test('a policy that only warns withholds nothing', async () => {
    const host = await policyHost(deny({ tools: ['git_rename_rpeo'], mode: 'warn' }), { plugins: git });
    expect(await namesOf(host)).toContain('git_rename_repo');
  });

  test('a rename, or a hash for a name that is taken or too long, does not lift a policy', async () => {
    const long = `${'a'.repeat(60)}_delete`;
    const server = source(
      'hub',
      { tools: [tool('git_rename_repo'), tool(long), tool('keep')] },
      { foreign: true },
    );
    const host = await policyHost(deny({ tools: ['*_delete', 'git_rename_repo', 'git_get'] }), {
      plugins: [
        { use: git, overrides: { git_get: { name: 'fetch' } } },
        { use: server.plugin, prefix: '' },
      ],
    });
    expect(await namesOf(host)).toEqual(['git_search', 'keep']);
    expect((await host.call('fetch', { owner: 'a' })).text).toContain('denies this call');
  });

  test('operations of an API that came to one name are withheld', async () => {
    const api = source(
      'api',
      { tools: [tool('drop_0a1b2c'), tool('drop_3d4e5f'), tool('keep')] },
      { foreign: true },
    );
    const host = await policyHost(deny({ tools: ['api_drop'], when: 'true' }), { plugins: [api.plugin] });
    expect(await namesOf(host)).toEqual(['api_keep']);
    const exempting = deny({ tools: ['api_*', '!api_drop_*'], when: 'true' });
    expect(
      await check(exempting, {
        plugins: [
          source('api', { tools: [tool('drop_0a1b2c'), tool('drop_3d4e5f')] }, { foreign: true }).plugin,
        ],
      }),
    ).toEqual([]);
    api.publish({ tools: [tool('drop'), tool('keep')] });
    expect(await namesOf(host)).toEqual(['api_drop', 'api_keep']);
  });
});
