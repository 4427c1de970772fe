// Holds the tools, prompts and resources that a mounted server last listed, as definitions to publish.
import type { Publication, ResourceDefinition, Secrets, Setup } from 'flowforge-mcp';
import { type Definition, define, defineUnlisted, type Forwarder } from './definitions.js';
import { fieldsOf, textIn } from './json.js';
import { messageOf } from './no-answer.js';
import { LIST_NAMES, type ListName } from './upstream/lists.js';

const KINDS = {
  tools: 'tool',
  prompts: 'prompt',
  resources: 'resource',
  resourceTemplates: 'resource',
} as const;
/** Withholding this name makes `lock` keep all the entries of that kind that it already has. */
const WHOLE_LIST = '*';
const MAX_URI_LENGTH = 2048;
/**
 * Short lower-case words are not masked in a listing, so that a password such as "password" cannot rename a parameter.
 */
export const PLAIN_WORDS = { has: (text: string): boolean => /^[a-z]{1,15}$/.test(text) };

type Withheld = NonNullable<Publication['withheld']>[number];

/** Takes what is read from a server. */
export type ListSink = Pick<ListCache, 'description' | 'instructions' | 'replace' | 'noteFailed'>;

/** What a server knows an item by, such as `tools search` or `resources file:///a`. */
export function idOf(list: ListName, item: unknown): string {
  const { name, uri, uriTemplate } = fieldsOf(item);
  const key = { tools: name, prompts: name, resources: uri, resourceTemplates: uriTemplate }[list];
  return `${list} ${textIn(key) ?? ''}`;
}

/** An item that has not changed keeps its definition object. */
export class ListCache {
  description?: string;
  instructions?: string;
  /** Each list's items, by their JSON. */
  private readonly lists = new Map(
    LIST_NAMES.map((name) => [name, new Map<string, Definition | Withheld>()]),
  );
  private readonly ids = new WeakMap<object, readonly string[]>();
  /** The lists that stay as they are when reading them fails. */
  private readonly settled = new Set<ListName>();
  private tools = new Set<object>();
  private listedUris = new Set<string>();
  /** The pages that tools name for MCP Apps, which need not be listed. */
  private pages = new Map<string, ResourceDefinition>();
  /** Reads the URIs that results link to. The host checks that the caller was given the link. */
  private readonly linkReader: ResourceDefinition;

  constructor(
    private readonly forwarder: Forwarder,
    private readonly setup: Pick<Setup, 'name' | 'keeps'>,
    private readonly secrets: Secrets,
  ) {
    this.linkReader = defineUnlisted(`mount:${encodeURIComponent(setup.name)}/linked`, forwarder, {
      readsLinks: true,
    });
  }

  /** Replaces one list, and says whether that changed anything. */
  replace(name: ListName, items: readonly unknown[]): boolean {
    const before = this.lists.get(name) ?? new Map();
    const after = new Map<string, Definition | Withheld>();
    for (const item of items) {
      const label = fieldsOf(item).name;
      if (name === 'tools' && typeof label === 'string' && !this.setup.keeps(label)) continue;
      let key = `too deep ${after.size}`;
      try {
        key = JSON.stringify(item);
        const definition = before.get(key) ?? this.define(name, key, item);
        after.set(key, definition);
        this.ids.set(definition, [idOf(name, item)]);
      } catch (error) {
        const shown = typeof label === 'string' ? this.secrets.mask(label) : '(no name)';
        after.set(key, { kind: KINDS[name], name: shown, reason: messageOf(error) });
      }
    }
    this.lists.set(name, after);
    this.settled.add(name);
    if (name === 'resources') this.listedUris = new Set(items.map((item) => fieldsOf(item).uri as string));
    if (name === 'tools') this.tools = new Set(after.values());
    if (name === 'tools') this.notePages(items);
    return after.size !== before.size || [...after.keys()].some((key) => !before.has(key));
  }

  /**
   * Withholds a list that has never been read, or is only remembered, so that it is taken neither for empty nor for
   * true. Says whether that changed anything.
   */
  noteFailed(name: ListName, reason: string): boolean {
    if (this.settled.has(name)) return false;
    this.replace(name, []);
    this.lists.get(name)?.set(WHOLE_LIST, { kind: KINDS[name], name: WHOLE_LIST, reason });
    return true;
  }

  /** The server is not running, so each list must be read again before it counts as true. */
  markRemembered(): void {
    this.settled.clear();
  }

  /** Throws if clients would refuse the item. */
  define(list: ListName, json: string, item: unknown = JSON.parse(json)): Definition {
    return define(list, this.masked(json), fieldsOf(item), this.forwarder);
  }

  /** The items of a list that are served, with secrets masked. */
  itemsOf(name: ListName): unknown[] {
    return [...(this.lists.get(name) ?? [])].flatMap(([json, item]) =>
      'data' in item ? [this.masked(json)] : [],
    );
  }

  hasTool(definition: object): boolean {
    return this.tools.has(definition);
  }

  /** The item that a definition was made of, or for a page the tools that name it. */
  idsOf(definition: object): readonly string[] | undefined {
    return this.ids.get(definition);
  }

  publication(): Publication {
    const all = [...this.lists.values()].flatMap((items) => [...items.values()]);
    const definitions = all.filter((item) => 'data' in item);
    const pages = [...this.pages].filter(([uri]) => this.isUnlisted(uri));
    return {
      description: this.description && this.secrets.mask(this.description),
      instructions: this.instructions && this.secrets.mask(this.instructions),
      tools: definitions.filter((item) => item.kind === 'tool'),
      prompts: definitions.filter((item) => item.kind === 'prompt'),
      resources: [
        ...definitions.filter((item) => item.kind === 'resource'),
        ...pages.map(([, item]) => item),
        ...(this.forwarder.supports('resources') ? [this.linkReader] : []),
      ],
      withheld: all.filter((item) => 'reason' in item),
    };
  }

  /** An item as clients get it. A server may put its key in a description, a default or a URI. */
  private masked(json: string): unknown {
    return JSON.parse(this.secrets.maskJson(json, PLAIN_WORDS));
  }

  private notePages(tools: readonly unknown[]): void {
    const users = new Map<string, string[]>();
    for (const tool of tools) {
      const meta = fieldsOf(fieldsOf(tool)._meta);
      const uri = fieldsOf(meta.ui).resourceUri ?? meta['ui/resourceUri'] ?? meta['openai/outputTemplate'];
      if (isFixedUri(uri)) (users.get(uri) ?? users.set(uri, []).get(uri))?.push(idOf('tools', tool));
    }
    const pageAt = (ownUri: string) => defineUnlisted(this.secrets.mask(ownUri), this.forwarder, { ownUri });
    this.pages = new Map([...users.keys()].map((uri) => [uri, this.pages.get(uri) ?? pageAt(uri)]));
    for (const [uri, page] of this.pages) this.ids.set(page, users.get(uri) ?? []);
  }

  private isUnlisted(uri: unknown): uri is string {
    return isFixedUri(uri) && !this.listedUris.has(uri);
  }
}

function isFixedUri(uri: unknown): uri is string {
  return typeof uri === 'string' && uri.length <= MAX_URI_LENGTH && !/[{}]/.test(uri) && URL.canParse(uri);
}
