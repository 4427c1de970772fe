// Reads the tools, prompts and resources that a plugin lists or publishes, through the operator's tool filter.
import type { Runnable } from '../authoring/decorators.js';
import { type Definition, isDefinition } from '../authoring/definitions.js';
import type { Publication } from '../authoring/host-services.js';
import type { Class } from '../authoring/injection.js';
import { ownMetadata } from '../authoring/metadata.js';
import type { Plugin } from '../authoring/plugin.js';
import type { Audience } from '../model/audience.js';
import { type Entry, KINDS, type Kind, type Listing, type Remembered } from '../model/entry.js';
import { audienceOfEntries } from './audience.js';
import type { ToolSelection } from './tool-selection.js';

export type Member = Class<Runnable> | Definition;

/** What a source last published, as entries. */
export interface Published {
  readonly entries: readonly Entry[];
  readonly toolNames: ReadonlySet<string>;
  readonly withheld: NonNullable<Publication['withheld']>;
  readonly description?: string;
  readonly instructions?: string;
  readonly audience?: Audience<Entry>;
  readonly remembered?: Remembered;
}

/** A member for which `entryOf` throws is withheld. */
export function readPublication(
  publication: Publication,
  selection: ToolSelection,
  entryOf: (kind: Kind, member: Member) => Entry,
): Published {
  const entries: Entry[] = [];
  const members = new Map<Listing, Member>();
  const { tools = [], withheld: reported = [] } = publication;
  const withheld = reported.filter(({ kind = 'tool', name }) => kind !== 'tool' || selection.keeps(name));
  selection.notePublished([
    ...tools.filter((tool) => !standsIn(tool)).map(nameOf),
    ...reported.flatMap(({ kind = 'tool', name }) => (kind === 'tool' ? name : [])),
  ]);
  const add = (kind: Kind, member: Member) => {
    const entry = entryOf(kind, member);
    if (publication.audience) members.set(entry.original, member);
    return entry;
  };
  for (const [kind, member] of keptMembers(publication, selection)) {
    try {
      entries.push(add(kind, member));
    } catch (error) {
      withheld.push({ kind, name: nameOf(member), reason: (error as Error).message });
    }
  }
  const toolNames = new Set(entries.flatMap(({ kind, listing }) => (kind === 'tool' ? listing.name : [])));
  const { description, instructions, refresh, listedAt } = publication;
  const remembered = refresh && { refresh: refresh.bind(publication), listedAt };
  const audience = publication.audience && audienceOfEntries(publication.audience, members, add);
  return { entries, toolNames, withheld, description, instructions, audience, remembered };
}

export function* keptMembers(
  lists: Pick<Plugin, 'tools' | 'prompts' | 'resources'>,
  selection: ToolSelection,
): Iterable<[Kind, Member]> {
  for (const kind of KINDS) {
    for (const member of lists[`${kind}s`] ?? [])
      if (kind !== 'tool' || standsIn(member) || selection.keeps(nameOf(member))) yield [kind, member];
  }
}

function standsIn(member: Member): boolean {
  return isDefinition(member) && member.kind === 'tool' && member.data?.standsIn === true;
}

export function nameOf(member: Member): string {
  if (isDefinition(member)) return String(member.data?.name);
  const role = ownMetadata(member)?.role;
  return String((role && 'options' in role && role.kind !== 'route' ? role.options : member)?.name);
}
