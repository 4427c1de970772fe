import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { RULE_IDS, runRules, type Subject } from '../../core/rules/index.js';
import { findingsOf, GOOD, named, saying, taking, tool } from './subjects.js';

const rulesBrokenBy = (subject: Subject) => runRules([subject]).map(({ rule }) => rule);

test('a finding says where it is, and a sound tool is never located', () => {
  const locate = vi.fn((param?: string) => ({ file: `${param}.ts`, line: 3 }));
  const faulty = taking({ a: { type: 'object', description: 'A.', properties: { b: { type: 'string' } } } });
  expect(
    runRules([
      { ...named('other', `${'x'.repeat(80)}. Y.`), locate },
      { ...faulty, plugin: 'shop', locate },
    ]),
  ).toEqual([
    {
      rule: 'param-description',
      severity: 'error',
      plugin: 'shop',
      kind: 'tool',
      tool: 'shop_get_item',
      param: 'a.b',
      message: expect.stringContaining('"a.b"'),
      fix: expect.stringContaining('"a.b"'),
      location: { file: 'a.ts', line: 3 },
    },
  ]);
  expect(locate).toHaveBeenCalledOnce();
});

test("a plugin's severities beat the config's, which beat the defaults", () => {
  const subjects = ['a', 'b', 'c'].map((plugin) => tool({ name: `list_${plugin}`, plugin }));
  const findings = findingsOf('list-ordering', subjects, {
    rules: { 'list-ordering': 'warn' },
    pluginRules: { a: { 'list-ordering': 'off' }, b: { 'list-ordering': 'error' } },
  });
  expect(findings.map(({ plugin, severity }) => `${plugin} ${severity}`)).toEqual(['b error', 'c warn']);
});

test.each([
  ['prompt', ['param-description', 'hidden-text']],
  ['resource', ['param-description', 'hidden-text']],
  ['instructions', ['hidden-text']],
] as const)('only some rules apply to the kind %s', (kind, rules) => {
  const inputSchema = { properties: { id: { type: 'string', enum: ['x'] } } };
  expect(rulesBrokenBy({ kind, name: 'delete_it now', description: '\u200b', inputSchema })).toEqual(rules);
});

describe('a foreign listing', () => {
  test('of junk gives findings, never an exception', () => {
    const keywords =
      'type properties items prefixItems anyOf allOf enum const $ref description default examples format';
    const { junk } = fc.letrec((tie) => ({
      junk: fc.oneof(
        { maxDepth: 4 },
        fc.oneof(
          fc.jsonValue({ maxDepth: 1 }),
          fc.constantFrom('#', '#/properties', '#/%', 'array', 'a_get_x'),
        ),
        fc.array(tie('junk'), { maxLength: 3 }),
        fc.dictionary(fc.constantFrom('id', '__proto__', ...keywords.split(' ')), tie('junk'), {
          maxKeys: 5,
        }),
      ),
    }));
    const inputSchema = fc.oneof(junk, fc.record({ properties: fc.record({ id: junk, b: junk }) }));
    const subject = fc.record({
      name: junk,
      description: junk,
      inputSchema,
      annotations: junk,
      siblings: junk,
    });
    fc.assert(
      fc.property(fc.array(subject, { minLength: 1, maxLength: 3 }), (subjects) => {
        const findings = runRules(subjects.map((fields) => ({ kind: 'tool', ...fields }) as Subject));
        expect(findings.length).toBeGreaterThan(0);
        expect(
          findings.filter(({ rule, tool }) => !RULE_IDS.includes(rule as never) || typeof tool !== 'string'),
        ).toEqual([]);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test('may nest deeper than the call stack', () => {
    let schema: object = { type: 'string' };
    for (let i = 0; i < 20_000; i++)
      schema = { type: 'object', description: 'A.', properties: { a: schema } };
    expect(rulesBrokenBy(taking({ a: schema }))).toEqual(['param-description']);
  });

  test('may have references that double at each step and then loop', () => {
    const ref = (i: number) => ({ $ref: `#/$defs/${i % 200}` });
    const step = (i: number) => ({ anyOf: [ref(i + 1), ref(i + 1)], properties: { a: ref(i + 1) } });
    const $defs = Object.fromEntries(Array.from({ length: 200 }, (_, i) => [i, step(i)]));
    // Paths are cut at 200 characters, and so the deeper ones are one.
    expect(findingsOf('param-description', taking({ a: ref(0) }, { $defs }))).toHaveLength(101);
  });

  test.each(['.', ' ', '\n', 'a', 'a-', 'e.g. ', '"', 'like ', 'shop_', '字', '\u200d'])(
    'may repeat %j 200,000 times',
    (unit) => {
      const huge = `x${unit.repeat(200_000)}x`;
      const subject = {
        ...taking({ id: { type: 'string', description: huge } }),
        name: `shop_list_${huge}`,
        description: huge,
      };
      const findings = runRules([subject, saying(huge)]);
      expect(findings.map(({ rule }) => rule)).toContain('list-ordering');
      expect(Math.max(...findings.map(({ message }) => message.length))).toBeLessThan(1000);
    },
  );

  test('of 6,000 tools from one template gives one finding a tool', () => {
    const tools = Array.from({ length: 6000 }, (_, i) => named(`shop_get_item${i}`, `${GOOD} Shelf ${i}.`));
    expect(runRules(tools)).toHaveLength(5999);
  });
});
