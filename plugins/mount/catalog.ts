import type { Publication, ResourceDefinition, Setup } from 'flowforge-mcp';
import { type Definition, define, defineUnlisted, type Relay } from './definitions.js';
import { fieldsOf, itemsOf, type Json } from './json.js';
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
const MOST_LINKED = 10_000;
const LONGEST_URI = 2048;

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
  /** What results have pointed to, oldest first. One definition reads them all, so a new one costs no publication. */
  private readonly linked = new Set<string>();
  private linkReader?: ResourceDefinition;

  constructor(
    private readonly relay: Relay,
    private readonly setup: Pick<Setup, 'name' | 'keeps'>,
  ) {}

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
        after.set(key, before.get(key) ?? define(name, item, this.relay));
      } catch (error) {
        const shown = typeof label === 'string' ? label : '(no name)';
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

  /** Makes readable the resources that a result points to, and says whether that has to be published. */
  noteLinks({ content, messages }: Json): boolean {
    const blocks = messages
      ? itemsOf(messages).map((message) => fieldsOf(message).content)
      : itemsOf(content);
    for (const { type, uri: link, resource } of blocks.map(fieldsOf)) {
      const uri = type === 'resource' ? fieldsOf(resource).uri : link;
      if (!this.isUnlisted(uri) || !this.relay.offers('resources')) continue;
      this.linked.delete(uri);
      this.linked.add(uri);
      if (this.linked.size > MOST_LINKED) this.linked.delete(this.linked.keys().next().value ?? '');
    }
    if (this.linkReader || this.linked.size === 0) return false;
    const own = `mount:${encodeURIComponent(this.setup.name)}/linked`;
    this.linkReader = defineUnlisted(own, this.relay, (uri) => this.linked.has(uri));
    return true;
  }

  publication(): Publication {
    const all = [...this.lists.values()].flatMap((items) => [...items.values()]);
    const definitions = all.filter((item) => 'data' in item);
    const pages = [...this.pages].filter(([uri]) => this.isUnlisted(uri));
    return {
      instructions: this.instructions,
      tools: definitions.filter((item) => item.kind === 'tool'),
      prompts: definitions.filter((item) => item.kind === 'prompt'),
      resources: [
        ...definitions.filter((item) => item.kind === 'resource'),
        ...pages.map(([, item]) => item),
        ...(this.linkReader ? [this.linkReader] : []),
      ],
      withheld: all.filter((item) => 'reason' in item),
    };
  }

  private notePages(tools: readonly unknown[]): void {
    const uris = tools
      .map((tool) => fieldsOf(fieldsOf(tool)._meta))
      .map((meta) => fieldsOf(meta.ui).resourceUri ?? meta['ui/resourceUri'] ?? meta['openai/outputTemplate'])
      .filter(isFixedUri);
    this.pages = new Map(uris.map((uri) => [uri, this.pages.get(uri) ?? defineUnlisted(uri, this.relay)]));
  }

  private isUnlisted(uri: unknown): uri is string {
    return isFixedUri(uri) && !this.listedUris.has(uri);
  }
}

function isFixedUri(uri: unknown): uri is string {
  return typeof uri === 'string' && uri.length <= LONGEST_URI && !/[{}]/.test(uri) && URL.canParse(uri);
}
