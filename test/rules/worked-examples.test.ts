import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { runRules, type Subject } from '../../core/rules/index.js';

interface Example {
  about: string;
  tools: Omit<Subject, 'kind'>[];
  errors: string[];
}

const fixture = (name: string) =>
  JSON.parse(readFileSync(new URL(`../fixtures/${name}.json`, import.meta.url), 'utf8'));
const examples: Example[] = fixture('rules');

test.each(examples)('$about', ({ tools, errors }) => {
  const findings = runRules(tools.map((tool) => ({ kind: 'tool', ...tool })));
  const broken = findings.filter(({ severity }) => severity === 'error').map(({ rule }) => rule);
  expect(broken.sort()).toEqual(errors);
});

describe('essential', () => {
  const cases: { about: string; expect: string; tool: Omit<Subject, 'kind'> }[] = fixture('essential');

  test.each(cases)('$about', ({ tool, expect: severity }) => {
    const findings = runRules([{ kind: 'tool', ...tool }], { preset: 'essential' });
    expect(findings.map((finding) => finding.severity)).toEqual(severity === 'none' ? [] : [severity]);
  });
});
