import { annotations } from './checks/annotations.js';
import { descriptionLength } from './checks/description-length.js';
import { descriptionSentences } from './checks/description-sentences.js';
import { destructivePhrasing } from './checks/destructive-phrasing.js';
import { enumValues } from './checks/enum-values.js';
import { hiddenText } from './checks/hidden-text.js';
import { listOrdering } from './checks/list-ordering.js';
import { paramDescription } from './checks/param-description.js';
import { paramExample } from './checks/param-example.js';
import { portableSchema } from './checks/portable-schema.js';
import { siblingReference } from './checks/sibling-reference.js';
import { similarTools } from './checks/similar-tools.js';
import { toolName } from './checks/tool-name.js';
import { unknownToolMention } from './checks/unknown-tool-mention.js';
import { toListing } from './listing.js';
import type { Problem, Rule } from './rule.js';
import type { Finding, RuleSettings, Severity, Subject } from './types.js';

export type * from './types.js';

const RULES = [
  descriptionLength,
  descriptionSentences,
  paramDescription,
  enumValues,
  destructivePhrasing,
  listOrdering,
  siblingReference,
  toolName,
  hiddenText,
  annotations,
  paramExample,
  similarTools,
  unknownToolMention,
  portableSchema,
] as const;

export type RuleId = (typeof RULES)[number]['id'];

export const RULE_IDS: readonly RuleId[] = RULES.map((rule) => rule.id);

/** Every finding, in the order of the subjects. A malformed subject gives findings, never an exception. */
export function runRules(subjects: readonly Subject[], settings: RuleSettings = {}): Finding[] {
  const listing = toListing(subjects, settings.siblings ?? []);
  return RULES.flatMap((rule: Rule) => Array.from(rule.check(listing), (problem) => ({ rule, problem })))
    .sort((a, b) => a.problem.on.position - b.problem.on.position)
    .flatMap(({ rule, problem }) => {
      const severity = severityOf(rule, problem.on.subject.plugin, settings);
      return severity === 'off' ? [] : toFinding(rule, severity, problem);
    });
}

function severityOf(rule: Rule, plugin: string | undefined, settings: RuleSettings): Severity | 'off' {
  const forPlugin = plugin === undefined ? undefined : settings.pluginRules?.[plugin];
  return forPlugin?.[rule.id] ?? settings.rules?.[rule.id] ?? rule.severity;
}

function toFinding(rule: Rule, severity: Severity, { on, at, message, fix }: Problem): Finding {
  const { plugin } = on.subject;
  const location = on.subject.locate?.(at?.top);
  return {
    rule: rule.id,
    severity,
    ...(plugin !== undefined && { plugin }),
    tool: on.name,
    ...(at && { param: at.path }),
    message,
    fix,
    ...(location && { location }),
  };
}
