import type { Config } from '../config/schema.js';
import type { Entry } from '../model/entry.js';
import type { Share } from '../model/snapshot.js';
import type { Finding } from '../rules/index.js';
import { shadowing, type Withheld, withholding } from './findings.js';
import type { Lock } from './lock/index.js';
import { withPagesGuarded } from './pages.js';
import type { GuardReview } from './review.js';
import type { Shelf } from './shelf.js';
import { withTokenParameter } from './token-parameter.js';
import type { UriClaims } from './uri-claims.js';

/** What an entry that holds its name must still pass to be served. */
export interface Filters {
  readonly config: Config;
  /** The config's own `tools`. */
  readonly offers: (entry: Entry) => boolean;
  readonly guards: GuardReview;
  /** The URIs of the plugins that come before this one. */
  readonly before: readonly UriClaims[];
  readonly lock: Lock;
}

/** What a plugin serves. It also sets `shelf.served`, which says what was withheld and why. */
export function shareOf(shelf: Shelf, { config, offers, guards, before, lock }: Filters): Share {
  const { plugin, naming, items } = shelf;
  const passed: Entry[] = [];
  const withheld: Withheld[] = [];
  const findings: Finding[] = [];
  for (const entry of shelf.entries().filter(offers)) {
    const taken = takenBy(before, entry);
    const objection = taken ? [taken] : guards.objectionTo(shelf, entry);
    if (taken) findings.push(taken);
    if (!objection) passed.push(entry);
    else if (objection.length > 0) withheld.push(withholding(entry, objection));
  }
  const locked = lock.screen(plugin, passed, shelf.instructions());
  const all = items.flatMap(({ tailored }) => tailored?.entry ?? []);
  const hasUnseenTools = naming.isForeign && items.some(({ kind, tailored }) => kind === 'tool' && !tailored);
  const entries = withPagesGuarded(locked.entries, all, hasUnseenTools);
  const { instructions } = locked;
  shelf.served = {
    entries,
    instructions,
    withheld: [...withheld, ...locked.withheld],
    findings: [...findings, ...locked.findings],
  };
  const served = new Set(entries.map(({ original }) => original));
  return {
    plugin: plugin.name,
    entries: config.tools.confirmByToken ? entries.map(withTokenParameter) : entries,
    withheldResources: all.filter(({ kind, original }) => kind === 'resource' && !served.has(original)),
    // Another server's words must not pass for the host's own.
    instructions: instructions && naming.isForeign ? `## ${plugin.name}\n\n${instructions}` : instructions,
    scopes: plugin.settings.scopes,
  };
}

function takenBy(before: readonly UriClaims[], entry: Entry): Finding | undefined {
  // What reads the links in results has a URI only for form's sake.
  for (const claims of entry.kind === 'resource' && !entry.covers && !entry.readsLinks ? before : []) {
    const claim = claims.claimOnResource(entry);
    if (claim !== undefined) return shadowing(entry, claims.plugin, claim);
  }
  return undefined;
}
