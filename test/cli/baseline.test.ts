import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { expect, test } from 'vitest';
import { type CheckFlags, check } from '../../core/cli/check.js';
import { project } from '../support/process.js';

const VERSION_1 = readFileSync(new URL('../fixtures/baseline-1.json', import.meta.url), 'utf8');

const dropping = (params: string[], name = 'drop_table') => ({
  name,
  description: 'Drops the table for good.',
  annotations: { readOnlyHint: true },
  inputSchema: {
    type: 'object',
    properties: Object.fromEntries(params.map((key) => [key, { type: 'string' }])),
  },
});

async function checked(tools: object[], baselineText: string, flags: Partial<CheckFlags> = {}) {
  const folder = project({ 'config.json': '{}', 'tools.json': JSON.stringify(tools) });
  const [config, file, baseline] = [
    join(folder, 'config.json'),
    join(folder, 'tools.json'),
    join(folder, 'known.json'),
  ];
  writeFileSync(baseline, baselineText);
  let report = '';
  const output = new Writable({
    write(chunk, _, done) {
      report += chunk;
      done();
    },
  });
  const defaults = {
    config,
    file,
    baseline,
    timeout: 1000,
    format: 'text',
    preset: 'essential',
    strict: true,
  } as const;
  const status = await check([], { ...defaults, ...flags }, output);
  return { status, report, written: readFileSync(baseline, 'utf8') };
}

test('--update-baseline writes version 1, over whatever was there', async () => {
  expect(await checked([dropping(['b1', 'a1'])], '<<<<<<<', { updateBaseline: true })).toMatchObject({
    status: 0,
    written: VERSION_1,
  });
});

test.each([
  ['as written', VERSION_1],
  ['with a BOM and CRLF', `\ufeff${VERSION_1.replaceAll('\n', '\r\n')}`],
])('known findings pass, even partly mended, from a file %s', async (_, text) => {
  const { status, report } = await checked([dropping(['b1'])], text);
  expect(status).toBe(0);
  expect(report).toMatch(/^✔ No new problems in 1 tool.\n.*about \d+ tokens.\n.*2 known problems/);
});

test.each([
  ['tool', [dropping([]), dropping([], 'drop_index')], 'drop_index'],
  ['parameter', [dropping(['a1', 'c1'])], '"c1"'],
])('a new %s fails alone', async (_, tools, name) => {
  const { status, report } = await checked(tools, VERSION_1);
  expect(status).toBe(1);
  expect(report).toContain(name);
  expect(report).toContain('✖ 1 problem ');
});

test.each([
  ['', 'not valid JSON'],
  ['null', 'damaged'],
  ['{\0}\0', 'is not UTF-8'],
  ['{"baselineVersion": 1, "findings": [{}]}', 'damaged'],
  ['{"baselineVersion": 2}', 'newer'],
])('the baseline %j is refused', async (text, cause) => {
  await expect(checked([], text)).rejects.toThrow(cause);
});

test('only under standard does the summary name the other preset', async () => {
  const reports = [undefined, 'essential' as const].map((preset) =>
    checked([dropping([])], '', { preset, baseline: undefined }),
  );
  expect((await Promise.all(reports)).map(({ report }) => report.includes('--preset essential'))).toEqual([
    true,
    false,
  ]);
});
