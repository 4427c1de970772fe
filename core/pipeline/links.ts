// Lets a caller read the resources that its results have linked to.
import type { Origin } from '../model/context.js';
import { type Entry, keyOf, type SecretMask } from '../model/entry.js';
import { isObject, type JsonObject } from '../model/json.js';
import { CODES, Failure } from '../model/outcome.js';
import type { ServedPlugin, Snapshot, Target, Viewer } from '../model/snapshot.js';
import { normalizeUri } from '../schema/uri.js';
import { mayUse, originOf } from './gate.js';
import { type Link, LinkTable } from './link-table.js';

const LONGEST_URI = 2048;
const ALIAS = 'linked:';

const readers = new WeakMap<ServedPlugin, Entry | undefined>();

/**
 * Resources that are in no list, and that only a result links to. Each can be read by the caller who got the link,
 * from the plugin that gave it, for as long as that caller may use the tool or prompt that it came from.
 */
export class Links {
  private readonly table = new LinkTable();

  /** Remembers the links in a result. One whose URI also means another server's resource is given an alias. */
  deliver(
    snapshot: Snapshot,
    viewer: Viewer,
    entry: Entry,
    result: JsonObject,
    secrets?: SecretMask,
  ): JsonObject {
    if (entry.kind === 'resource' || !readerIn(servedPluginOf(snapshot, entry.owner.name))) return result;
    return mapLinks(result, (uri) =>
      this.remember(snapshot.selectedFor(viewer.caller), viewer, entry, uri, secrets),
    );
  }

  /** As `snapshot.find`, with the links that this caller was given. */
  find(snapshot: Snapshot, method: string, params: JsonObject, viewer: Viewer): Target | Failure {
    const { caller } = viewer;
    const listed = snapshot.find(method, params, caller);
    const { uri } = params;
    if (!method.startsWith('resources/') || typeof uri !== 'string') return listed;
    const own = snapshot.selectedFor(caller);
    const links = onePerPlugin(this.givenTo(viewer, uri).filter(({ from }) => mayUse(own, caller, from)));
    const [link] = links;
    if (!link) return listed;
    const holder = listed instanceof Failure || uri.startsWith(ALIAS) ? undefined : listed.entry.owner.name;
    if (holder && beatsLink(own, holder, link.from)) return listed;
    if (holder || links.length > 1) return ambiguous(uri, links);
    return targetOf(own, link, uri) ?? notFound(uri);
  }

  private givenTo({ caller, profile }: Viewer, uri: string): Link[] {
    const links = this.table.get(caller?.id, normalizeUri(uri));
    return links.filter((link) => profile === undefined || link.profile === profile);
  }

  private remember(
    snapshot: Snapshot,
    viewer: Viewer,
    entry: Entry,
    uri: string,
    secrets?: SecretMask,
  ): string {
    if (uri.length > LONGEST_URI || !URL.canParse(uri)) return uri;
    const from = originOf(entry);
    const listed = snapshot.find('resources/read', { uri }, undefined);
    const holder = listed instanceof Failure ? undefined : listed.entry.owner.name;
    if (holder && beatsLink(snapshot, holder, from)) return uri;

    // The client will see the URI with any secret masked, and will ask for it in that form.
    const shown = secrets?.mask(uri) ?? uri;
    const { caller, profile } = viewer;
    const link = { from, profile, uri, alias: aliasOf(from, shown) };
    this.table.add(caller?.id, normalizeUri(link.alias), link);
    if (holder) return link.alias;
    this.table.add(caller?.id, normalizeUri(shown), link);
    return onePerPlugin(this.givenTo(viewer, shown)).length > 1 ? link.alias : uri;
  }
}

/** A resource that a plugin lists takes precedence over a link to the same URI, unless another mounted server lists it. */
function beatsLink(snapshot: Snapshot, holder: string, from: Origin): boolean {
  return holder === from.plugin || !readerIn(servedPluginOf(snapshot, holder));
}

/** A link must not get round the rules, the lock or the scopes of a resource that is withheld. */
function targetOf(snapshot: Snapshot, { from, uri }: Link, asked: string): Target | undefined {
  const reader = readerIn(servedPluginOf(snapshot, from.plugin));
  const key = normalizeUri(uri);
  const reads = (one: Entry) => (one.template ? one.template.match(uri) : normalizeUri(keyOf(one)) === key);
  const listed = snapshot.find('resources/read', { uri }, undefined);
  const holder = listed instanceof Failure ? undefined : listed.entry;
  if (holder?.owner.name === from.plugin) return { ...(listed as Target), uri };
  const withheld = snapshot.servedPlugins.flatMap(({ withheldResources }) => withheldResources.filter(reads));
  // One that only lost its URI to another server can be read under the alias, with its own scopes.
  if (!reader || (withheld.length > 0 && !holder)) return undefined;
  const scopes = withheld.flatMap((one) => (one.owner.name === from.plugin ? one.scopes : []));
  const entry = { ...reader, scopes: [...new Set([...reader.scopes, ...from.scopes, ...scopes])] };
  return { entry, args: {}, ...(asked !== uri && { uri }) };
}

function onePerPlugin(links: readonly Link[]): Link[] {
  return [...new Map(links.map((link) => [link.from.plugin, link])).values()];
}

function aliasOf({ plugin }: Origin, uri: string): string {
  return `${ALIAS}${encodeURIComponent(plugin)}/${encodeURIComponent(uri)}`;
}

function servedPluginOf({ servedPlugins }: Snapshot, name: string): ServedPlugin | undefined {
  return servedPlugins.find(({ plugin }) => plugin === name);
}

function readerIn(servedPlugin: ServedPlugin | undefined): Entry | undefined {
  if (servedPlugin && !readers.has(servedPlugin))
    readers.set(
      servedPlugin,
      servedPlugin.entries.find(({ readsLinks }) => readsLinks),
    );
  return servedPlugin && readers.get(servedPlugin);
}

/** The result with the URI of each link and embedded resource replaced. It is the same object if none changes. */
function mapLinks(result: JsonObject, replace: (uri: string) => string): JsonObject {
  let isChanged = false;
  const withUri = (holder: JsonObject) => {
    const uri = typeof holder.uri === 'string' ? replace(holder.uri) : holder.uri;
    isChanged ||= uri !== holder.uri;
    return { ...holder, uri };
  };
  const inBlock = (block: JsonObject) => {
    if (block.type === 'resource_link') return withUri(block);
    return block.type === 'resource' && isObject(block.resource)
      ? { ...block, resource: withUri(block.resource) }
      : block;
  };
  const { content, messages } = result;
  const mapped = Array.isArray(messages)
    ? { messages: messages.map((message) => ({ ...message, content: inBlock(message.content) })) }
    : Array.isArray(content) && { content: content.map(inBlock) };
  return isChanged ? { ...result, ...mapped } : result;
}

function ambiguous(uri: string, links: readonly Link[]): Failure {
  const choices = links.map(({ from, alias }) => `${alias} for that of "${from.plugin}"`);
  return notFound(uri, `More than one server has ${uri}. Read ${choices.join(', or ')}.`);
}

function notFound(uri: string, message = `Resource not found: ${uri}`): Failure {
  return new Failure('not_found', message, { code: CODES.invalidParams, data: { uri } });
}
