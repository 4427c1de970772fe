// The last step before a snapshot: of a plugin's accepted entries, picks those that are served.
import type { Config } from '../config/schema.js';
import type { Entry } from '../model/entry.js';
import type { ServedPlugin } from '../model/snapshot.js';
import type { Finding } from '../rules/index.js';
import { aboutOf } from './about.js';
import { withPagesGuarded } from './app-pages.js';
import { shadowing, type Withheld, withholding } from './findings.js';
import type { GuardChecker } from './guard-checker.js';
import type { Lock } from './lock/index.js';
import type { Registration } from './registration.js';
import { isError } from './rule-check.js';
import { withTokenParameter } from './token-parameter.js';
import type { UriClaims } from './uri-claims.js';

/** What an entry that holds its name must still pass to be served. */
export interface Filters {
  readonly config: Config;
  /** Applies the config's top-level `tools`. */
  readonly isSelected: (entry: Entry) => boolean;
  readonly guards: GuardChecker;
  /** The URIs of the plugins that take precedence over this one. */
  readonly priorClaims: readonly UriClaims[];
  readonly lock: Lock;
  /** The plugin's tools that the `withhold` hooks keep back. */
  readonly byHooks: readonly Withheld[];
}

/** What a plugin serves, and what the filters have withheld of it. */
export interface Filtered {
  readonly servedPlugin: ServedPlugin;
  readonly withheld: readonly Withheld[];
  /** Those of the guards are left out, as `GuardChecker` reports them. */
  readonly findings: readonly Finding[];
}

export function applyFilters(registration: Registration, filters: Filters): Filtered {
  const { config, isSelected, guards, priorClaims, lock, byHooks } = filters;
  const { plugin, naming, items, accepted, acceptedInstructions } = registration;
  const { audience } = registration.instance.published;
  const passed: Entry[] = [];
  const withheld: Withheld[] = [];
  const findings: Finding[] = [];
  const keptBack = new Set(byHooks.map(({ entry }) => entry));
  const passes = (finding: Finding | undefined, entry?: Entry) => {
    if (finding) findings.push(finding);
    if (!finding || !isError(finding)) return true;
    withheld.push({ kind: finding.kind, name: finding.tool, findings: [finding], entry });
    return false;
  };
  for (const entry of accepted.filter(isSelected)) {
    if (!passes(uriClash(priorClaims, entry), entry)) continue;
    const blocking = guards.blocking(registration, entry);
    if (blocking?.length) withheld.push(withholding(entry, blocking));
    const served = lock.asLocked(plugin, entry);
    const withheldIn = guards.blockedIn(entry);
    if (!blocking && passes(lock.checkEntry(plugin, served), entry) && !keptBack.has(entry))
      passed.push(withheldIn ? { ...served, withheldIn } : served);
  }
  const text = registration.instructions(acceptedInstructions);
  // Another server's words must not pass for the host's own.
  const heading = naming.isForeign ? `## ${plugin.name}\n\n` : '';
  const instructions = text && passes(lock.checkInstructions(plugin, text)) ? text : undefined;

  const all = items.flatMap(({ entry }) => entry ?? []);
  const hasUnseenTools = naming.isForeign && items.some(({ kind, entry }) => kind === 'tool' && !entry);
  const entries = withPagesGuarded(passed, all, hasUnseenTools);
  const served = new Set(entries.map(({ original }) => original));
  const servedPlugin: ServedPlugin = {
    plugin: plugin.name,
    entries: config.tools.confirmByToken
      ? entries.map((entry) => withTokenParameter(entry, guards.mayAsk(entry)))
      : entries,
    withheldResources: all.filter(({ kind, original }) => kind === 'resource' && !served.has(original)),
    ...(byHooks.length > 0 && { withheldByHooks: new Set(byHooks.map(({ name }) => name)) }),
    instructions: instructions && heading + instructions,
    // Whoever may use any of the plugin's tools is told about it, and its instructions may not be for all of them.
    about: aboutOf(registration, entries, audience ? undefined : instructions, lock.isEnforcedOn(plugin)),
    audience,
    scopes: plugin.settings.scopes,
  };
  return { servedPlugin, withheld, findings };
}

function uriClash(priorClaims: readonly UriClaims[], entry: Entry): Finding | undefined {
  // A resource that reads other URIs, by `covers` or `readsLinks`, has only a placeholder as its own.
  for (const claims of entry.kind === 'resource' && !entry.covers && !entry.readsLinks ? priorClaims : []) {
    const claim = claims.claimOnResource(entry);
    if (claim !== undefined) return shadowing(entry, claims.plugin, claim);
  }
  return undefined;
}
