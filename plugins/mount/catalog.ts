import type { Publication, ResourceDefinition, Secrets, Setup } from 'flowforge-mcp';
import { type Definition, define, defineUnlisted, type Relay } from './definitions.js';
import { fieldsOf } from './json.js';
import { messageOf } from './no-answer.js';
import { LIST_NAMES, type ListName } from './upstream/lists.js';

const KINDS = {
  tools: 'tool',
  prompts: 'prompt',
  resources: 'resource',
  resourceTemplates: 'resource',
} as const;
/** Under this name, `lock` keeps what it has of that kind. */
const WHOLE_LIST = '*';
const LONGEST_URI = 2048;
/** A password such as "password" must not rename a parameter. */
const PLAIN_WORDS = { has: (text: string) => /^[a-z]{1,15}$/.test(text) };

type Withheld = NonNullable<Publication['withheld']>[number];

/** What an upstream last listed, as definitions. An item that has not changed keeps its definition. */
export class Catalog {
  instructions?: string;
  /** Each list's items, by their JSON. */
  private readonly lists = new Map(
    LIST_NAMES.map((name) => [name, new Map<string, Definition | Withheld>()]),
  );
  private readonly everRead = new Set<ListName>();
  private listedUris = new Set<string>();
  /** The pages that tools name for MCP Apps, which need not be listed. */
  private pages = new Map<string, ResourceDefinition>();
  /** Reads what results link to. The host knows which caller was given which link. */
  private readonly linkReader: ResourceDefinition;

  constructor(
    private readonly relay: Relay,
    private readonly setup: Pick<Setup, 'name' | 'keeps'>,
    private readonly secrets: Secrets,
  ) {
    this.linkReader = defineUnlisted(`mount:${encodeURIComponent(setup.name)}/linked`, relay, {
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
        after.set(key, before.get(key) ?? define(name, this.masked(key), fieldsOf(item), this.relay));
      } catch (error) {
        const shown = typeof label === 'string' ? this.secrets.mask(label) : '(no name)';
        after.set(key, { kind: KINDS[name], name: shown, reason: messageOf(error) });
      }
    }
    this.lists.set(name, after);
    this.everRead.add(name);
    if (name === 'resources') this.listedUris = new Set(items.map((item) => fieldsOf(item).uri as string));
    if (name === 'tools') this.notePages(items);
    return after.size !== before.size || [...after.keys()].some((key) => !before.has(key));
  }

  /** Withholds the whole of a list that has never been read, lest it pass for empty. Says whether that is news. */
  noteFailed(name: ListName, reason: string): boolean {
    const items = this.lists.get(name);
    if (this.everRead.has(name) || items?.size) return false;
    items?.set(WHOLE_LIST, { kind: KINDS[name], name: WHOLE_LIST, reason });
    return true;
  }

  publication(): Publication {
    const all = [...this.lists.values()].flatMap((items) => [...items.values()]);
    const definitions = all.filter((item) => 'data' in item);
    const pages = [...this.pages].filter(([uri]) => this.isUnlisted(uri));
    return {
      instructions: this.instructions && this.secrets.mask(this.instructions),
      tools: definitions.filter((item) => item.kind === 'tool'),
      prompts: definitions.filter((item) => item.kind === 'prompt'),
      resources: [
        ...definitions.filter((item) => item.kind === 'resource'),
        ...pages.map(([, item]) => item),
        ...(this.relay.offers('resources') ? [this.linkReader] : []),
      ],
      withheld: all.filter((item) => 'reason' in item),
    };
  }

  /** An item as clients get it. A server may put its key in a description, a default or a URI. */
  private masked(json: string): unknown {
    return JSON.parse(this.secrets.maskJson(json, PLAIN_WORDS));
  }

  private notePages(tools: readonly unknown[]): void {
    const uris = tools
      .map((tool) => fieldsOf(fieldsOf(tool)._meta))
      .map((meta) => fieldsOf(meta.ui).resourceUri ?? meta['ui/resourceUri'] ?? meta['openai/outputTemplate'])
      .filter(isFixedUri);
    const pageAt = (ownUri: string) => defineUnlisted(this.secrets.mask(ownUri), this.relay, { ownUri });
    this.pages = new Map(uris.map((uri) => [uri, this.pages.get(uri) ?? pageAt(uri)]));
  }

  private isUnlisted(uri: unknown): uri is string {
    return isFixedUri(uri) && !this.listedUris.has(uri);
  }
}

function isFixedUri(uri: unknown): uri is string {
  return typeof uri === 'string' && uri.length <= LONGEST_URI && !/[{}]/.test(uri) && URL.canParse(uri);
}
