// Suggests the tool that an unknown name was meant for.
import { nearMissFinder } from '../config/near-miss.js';
import type { Caller } from '../model/caller.js';
import type { Entry, Listing } from '../model/entry.js';
import { LONGEST_NAME } from '../model/name-words.js';
import { Failure } from '../model/outcome.js';
import type { Snapshot, Viewer } from '../model/snapshot.js';
import { isForModels } from '../model/visibility.js';
import { HookedSnapshot } from './hooked-snapshot.js';
import type { PipelineHost } from './host.js';
import { type NameParts, sameWordsFinder } from './same-words.js';

const MAX_SUGGESTED = 3;

type Finder = (name: string, isKnown: (tool: Entry) => boolean) => Entry[];

const finders = new WeakMap<Snapshot, Finder>();

/** The failure of a tool's lookup, with a suggestion if the name is a near miss, and any plugin that may yet have it. */
export function withSuggestion(
  failure: Failure,
  name: unknown,
  current: PipelineHost['current'],
  viewer: Viewer,
): Failure {
  const { kind, message, details } = failure;
  const asked = details.asked ?? name;
  if (kind !== 'not_found' || typeof asked !== 'string') return failure;
  const guess = suggestionFor(asked, current.snapshotFor(viewer), viewer.caller);
  const starting = current
    .startsFor(viewer, asked)
    .map(({ plugin }) => ` "${plugin}" is still starting, and may have it.`);
  return new Failure(kind, message + guess + starting.slice(0, MAX_SUGGESTED).join(''), details);
}

/** A sentence to append, or nothing. It names only tools that this caller's model could list or find. */
export function suggestionFor(name: string, snapshot: Snapshot, caller: Caller | undefined): string {
  if (name.length > LONGEST_NAME) return '';
  const find = finders.get(snapshot) ?? finderOf(toolsOf(snapshot));
  finders.set(snapshot, find);
  let known: ReadonlySet<string> | undefined;
  const isKnown = ({ listing }: Entry) => {
    known ??= new Set(
      discoverable(snapshot, caller)
        .filter(isForModels)
        .map((tool) => tool.name),
    );
    return known.has(listing.name);
  };
  const near = new Set(find(name.replace(/[*?]/g, ''), isKnown).map(({ listing }) => listing.name));
  if (near.size === 0 || near.has(name)) return '';
  const quoted = [...near].slice(0, MAX_SUGGESTED).map((one) => JSON.stringify(one));
  return ` Did you mean ${quoted.join(' or ')}?`;
}

function finderOf(tools: readonly Entry[]): Finder {
  const bySpelling = nearMissFinder(tools, (tool) => [...new Set(Object.values(partsOf(tool)))]);
  const byWords = sameWordsFinder(tools, partsOf);
  const writes = ({ listing }: Entry) => Number(listing.annotations?.readOnlyHint !== true);
  return (name, isKnown) => {
    const near = bySpelling(name, isKnown);
    return near.length > 0 ? near : byWords(name, isKnown).sort((a, b) => writes(a) - writes(b));
  };
}

function toolsOf(snapshot: Snapshot): Entry[] {
  const served = snapshot.servedPlugins.flatMap(({ entries }) =>
    entries.filter(({ kind }) => kind === 'tool'),
  );
  return snapshot instanceof HookedSnapshot ? [...served, ...snapshot.metaTools.values()] : served;
}

function discoverable(snapshot: Snapshot, caller: Caller | undefined): readonly Listing[] {
  return snapshot instanceof HookedSnapshot
    ? snapshot.discoverableTools(caller)
    : snapshot.list('tools', caller);
}

/** A model often leaves the prefix out. */
function partsOf({ listing: { name }, original, owner }: Entry): NameParts {
  const own = name.endsWith(original.name) ? original.name : name;
  const prefix = `${owner.name}_`;
  return { name, own: own.startsWith(prefix) ? own.slice(prefix.length) : own };
}
