import { expect, test } from 'vitest';
import {
  type Finding,
  type Preset,
  RULE_IDS,
  type RuleId,
  type RuleSettings,
  runRules,
  type Subject,
} from '../../core/rules/index.js';

export const GOOD =
  'Returns the matching record from the workspace as compact JSON text. Use it when you know which one you want.';

export function tool(fields: Partial<Subject> = {}): Subject {
  return {
    kind: 'tool',
    name: 'shop_get_item',
    description: GOOD,
    inputSchema: { type: 'object' },
    ...fields,
  };
}

export const named = (name: string, description = GOOD, siblings?: string[]): Subject =>
  tool({ name, description, siblings });

export const saying = (description: string): Subject => tool({ description });

export const taking = (properties: object, rest: object = {}): Subject =>
  tool({ inputSchema: { type: 'object', properties, ...rest } });

/** With the other rules off, since one of them may speak for the same defect. */
export function findingsOf(rule: RuleId, subjects: Subject | Subject[], settings?: RuleSettings): Finding[] {
  const others = Object.fromEntries(RULE_IDS.filter((id) => id !== rule).map((id) => [id, 'off'] as const));
  return runRules([subjects].flat(), { ...settings, rules: { ...others, ...settings?.rules } });
}

interface Cases {
  preset?: Preset;
  /** What every finding's severity must be. */
  severity?: Finding['severity'];
  valid: Record<string, Subject | Subject[]>;
  /** With what each finding is on: its parameter, or else its tool. The default is one, on the last subject. */
  invalid: Record<string, Subject | [subjects: Subject | Subject[], ...on: string[]]>;
}

export function testRule(rule: RuleId, { preset, severity, valid, invalid }: Cases): void {
  test.each(Object.entries(valid))('accepts %s', (_, subjects) => {
    expect(findingsOf(rule, subjects, { preset })).toEqual([]);
  });
  test.each(Object.entries(invalid))('reports %s', (_, row) => {
    const [subjects, ...on] = Array.isArray(row) ? row : [row];
    const expected = on.length > 0 ? on : [[subjects].flat().at(-1)?.name];
    const findings = findingsOf(rule, subjects, { preset });
    expect(findings.map(({ tool, param }) => param ?? tool)).toEqual(expected);
    if (severity) expect(new Set(findings.map((finding) => finding.severity))).toEqual(new Set([severity]));
  });
}

/** Cases that are named by their text. */
export function byText(make: (text: string) => Subject, texts: string[]): Record<string, Subject> {
  return Object.fromEntries(texts.map((text) => [JSON.stringify(text), make(text)]));
}
