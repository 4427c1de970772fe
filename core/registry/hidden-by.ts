// Says what keeps back part of a plugin, where another listing from its source could change that.
import { nameMatcher } from '../config/tool-filter.js';
import type { Finding } from '../model/finding.js';
import type { Withheld } from './findings.js';
import type { Pins } from './lock/pins.js';
import type { Registration } from './registration.js';
import { isPublished } from './rule-check.js';

/** What the registry knows of one plugin. */
interface Facts {
  readonly registration: Registration | undefined;
  /** Without those that a hook withholds. */
  readonly withheld: readonly Withheld[];
  readonly locked: Pins | undefined;
  readonly guardFindings: readonly Finding[];
  /** The `tools.include` of its entry, and of the config. */
  readonly ownInclude: readonly string[];
  readonly include: readonly string[];
}

export function hiddenBy(facts: Facts): 'lock' | 'rules' | undefined {
  const { items = [] } = facts.registration ?? {};
  const tools = new Set(items.flatMap(({ kind, listed }) => (kind === 'tool' ? listed : [])));
  const pins = [...(facts.locked?.values() ?? [])];
  const rules = facts.withheld
    .filter(({ entry }) => !entry || isPublished(entry))
    .flatMap(({ findings }) => findings.map(({ rule }) => rule));
  if (rules.includes('lock') || pins.some(({ kind, key }) => kind === 'tool' && !tools.has(key)))
    return 'lock';
  // A name that another plugin holds is the config's doing.
  return rules.some((rule) => rule !== 'tool-name') || lacksIncluded(facts, tools) ? 'rules' : undefined;
}

/** Whether its entry's `include`, or the config's under its prefix, has a glob that fits none of these tools. */
function lacksIncluded(
  { registration, include, ownInclude, guardFindings }: Facts,
  tools: ReadonlySet<string>,
): boolean {
  const prefix = registration?.naming.prefix;
  const isLacking = (glob: string) => glob.startsWith(`${prefix}_`) && ![...tools].some(nameMatcher([glob]));
  return include.some(isLacking) || guardFindings.some(({ tool = '' }) => ownInclude.includes(tool));
}
