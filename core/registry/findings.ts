// The findings that the registry makes itself, and the wording of any finding for logs and errors.
import { shortPath } from '../diagnostics/location.js';
import { type Entry, type Kind, keyOf } from '../model/entry.js';
import { clip } from '../model/json.js';
import { describeClash, type Finding, type Severity } from '../rules/index.js';
import { uniqueKey } from './name-table.js';

/** Something that a plugin has, and that is neither listed nor callable. */
export interface Withheld {
  readonly kind: Finding['kind'];
  readonly name: string;
  readonly findings: readonly Finding[];
  /** Missing for instructions, and for what could not be converted to an entry. */
  readonly entry?: Entry;
}

/** The finding for an entry whose name or URI `rival` already holds. */
export function clash(entry: Entry, rival: Entry, severity: Severity): Finding {
  const { kind, listing, owner } = entry;
  // A tool clashes with a resource only through its App's page.
  const claimant = (rival.kind !== kind && entry.page) || entry;
  const isUri = claimant.kind === 'resource' && uniqueKey(claimant) === uniqueKey(rival);
  const { message, fix } = describeClash(
    isUri ? 'URI' : 'name',
    isUri ? keyOf(claimant) : listing.name,
    { kind: claimant.kind, plugin: owner.name },
    { plugin: rival.owner.name },
  );
  const advice =
    claimant.kind !== 'resource' && owner !== rival.owner
      ? ' Or give one plugin a `prefix` in the config.'
      : '';
  const location = entry.locate?.();
  return {
    rule: 'tool-name',
    severity,
    plugin: owner.name,
    kind,
    tool: listing.name,
    message,
    fix: fix + advice,
    ...(location && { location }),
  };
}

/** Something that a source published or reported, and that could not be converted to an entry. */
export function unusable(
  plugin: string,
  { kind = 'tool', name, reason }: { kind?: Kind; name: string; reason: string },
): Withheld {
  const finding: Finding = {
    rule: 'withheld',
    severity: 'error',
    plugin,
    kind,
    tool: clip(name),
    message: clip(reason, 2000),
    fix: '',
  };
  return { kind, name: finding.tool, findings: [finding] };
}

/** The finding for a server's resource whose URI belongs to a plugin with precedence over it. */
export function shadowing({ listing, owner }: Entry, claimant: string, claim: string): Finding {
  return {
    rule: 'tool-name',
    severity: 'error',
    plugin: owner.name,
    kind: 'resource',
    tool: listing.name,
    message: `The URI "${clip(keyOf({ kind: 'resource', listing }))}" belongs to the plugin "${claimant}", which has "${clip(claim)}".`,
    fix: 'Your own plugins come first, then the servers in the order of the config.',
  };
}

export function withholding(entry: Entry, findings: readonly Finding[]): Withheld {
  return { kind: entry.kind, name: entry.listing.name, findings, entry };
}

export function describeFinding({ tool, param, rule, message, fix, location }: Finding): string {
  const place = location ? ` (${shortPath(location.file)}:${location.line})` : '';
  return `${tool}${param ? `.${param}` : ''}${place} [${rule}]: ${message} ${fix}`.trimEnd();
}

/** Why something is withheld, and the fix. */
export function reasonFor({ findings }: Withheld): string {
  return findings
    .map(({ rule, message, fix }) => `${rule === 'withheld' ? '' : `[${rule}] `}${message} ${fix}`.trimEnd())
    .join(' ');
}
