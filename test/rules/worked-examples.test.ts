import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runRules, type Subject } from '../../core/rules/index.js';

interface Example {
  about: string;
  tools: Omit<Subject, 'kind'>[];
  errors: string[];
}

const examples: Example[] = JSON.parse(
  readFileSync(new URL('../fixtures/rules.json', import.meta.url), 'utf8'),
);

test.each(examples)('$about', ({ tools, errors }) => {
  const findings = runRules(tools.map((tool) => ({ kind: 'tool', ...tool })));
  const broken = findings.filter(({ severity }) => severity === 'error').map(({ rule }) => rule);
  expect(broken.sort()).toEqual(errors);
});
