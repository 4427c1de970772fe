// The rule ids, and their default severities.
import type { Preset, RuleSettings, Severity, Subject } from './types.js';

export const PRESETS: readonly Preset[] = ['standard', 'essential'];

/** Each rule's severity under each preset. */
const SEVERITIES = {
  'description-length': { standard: 'error', essential: 'off' },
  'description-sentences': { standard: 'error', essential: 'off' },
  'param-description': { standard: 'error', essential: 'warn' },
  'enum-values': { standard: 'error', essential: 'off' },
  'destructive-phrasing': { standard: 'error', essential: 'warn' },
  'list-ordering': { standard: 'error', essential: 'warn' },
  'sibling-reference': { standard: 'error', essential: 'warn' },
  'tool-name': { standard: 'error', essential: 'error' },
  'hidden-text': { standard: 'error', essential: 'error' },
  annotations: { standard: 'error', essential: 'error' },
  'description-present': { standard: 'warn', essential: 'error' },
  'param-name': { standard: 'warn', essential: 'error' },
  'prompt-injection': { standard: 'warn', essential: 'error' },
  'param-example': { standard: 'warn', essential: 'off' },
  'similar-tools': { standard: 'warn', essential: 'off' },
  'unknown-tool-mention': { standard: 'warn', essential: 'warn' },
  'portable-schema': { standard: 'warn', essential: 'warn' },
  'valid-schema': { standard: 'warn', essential: 'error' },
  'token-cost': { standard: 'warn', essential: 'warn' },
} as const satisfies Record<string, Record<Preset, Severity | 'off'>>;

export type RuleId = keyof typeof SEVERITIES;

export const RULE_IDS = Object.keys(SEVERITIES) as readonly RuleId[];

export function presetOf(subject: Subject, settings: RuleSettings): Preset {
  return subject.preset ?? settings.preset ?? 'standard';
}

/** The subject's own setting, else its plugin's, else the config's, else the preset's. */
export function severityOf(rule: RuleId, subject: Subject, settings: RuleSettings): Severity | 'off' {
  const forPlugin = subject.plugin === undefined ? undefined : settings.pluginRules?.[subject.plugin];
  const set = subject.rules?.[rule] ?? forPlugin?.[rule] ?? settings.rules?.[rule];
  return set ?? SEVERITIES[rule][presetOf(subject, settings)];
}
