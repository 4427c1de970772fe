// Tells the model what there is to search: each plugin that the caller may use, with its purpose and its tags.
import { type CallerInfo, Catalog, clip, clipList, inject, type Listing, Service } from 'flowforge-mcp';
import { firstLine } from './first-line.js';
import { Searchable } from './searchable.js';

interface Summary {
  readonly name: string;
  readonly description: string;
  /** Those with the most tools first. */
  readonly tags: readonly string[];
}

const MAX_PLUGINS = 50;
/** For the purposes and tags of all plugins together, and of each. */
const MAX_CHARS = 2000;
const MAX_CHARS_EACH = 700;
const PURPOSE_CHARS = 120;
const LEAST_CHARS = 30;

@Service()
export class Overview {
  private readonly known = new WeakMap<object, WeakMap<ReadonlyMap<string, Listing>, Summary[]>>();

  constructor(
    @inject(Catalog) private readonly catalog: Catalog,
    @inject(Searchable) private readonly tools: Searchable,
  ) {}

  /** Such as `Plugins: shop (Orders and stock; tags: orders, stock), wiki.` Empty if there is none. */
  text(ctx: CallerInfo, isShown = (_plugin: string) => true): string {
    const all = this.summaries(ctx).filter(({ name }) => isShown(name));
    const first = all.slice(0, MAX_PLUGINS);
    let left = MAX_CHARS;
    let waiting = first.filter(hasDetails).length;
    const named = first.map((plugin) => {
      const details = hasDetails(plugin) ? detailsOf(plugin, Math.min(left / waiting--, MAX_CHARS_EACH)) : '';
      left -= details.length;
      return `${clip(plugin.name, 64)}${details && ` (${details})`}`;
    });
    const rest = all.length > first.length ? ` and ${all.length - first.length} more` : '';
    return all.length > 0 ? `Plugins: ${named.join(', ')}${rest}.` : '';
  }

  private summaries(ctx: CallerInfo): Summary[] {
    const [all, allowed] = [this.tools.all(ctx), this.tools.allowed(ctx)];
    const byCaller = this.known.get(all) ?? new WeakMap();
    const summaries = byCaller.get(allowed) ?? this.summarize(ctx);
    this.known.set(all, byCaller.set(allowed, summaries));
    return summaries;
  }

  private summarize(ctx: CallerInfo): Summary[] {
    const tagCounts = new Map<string, Map<string, number>>();
    for (const { plugin, tags } of this.tools.findable(ctx)) {
      const counts = tagCounts.get(plugin) ?? new Map<string, number>();
      for (const tag of tags) counts.set(tag, (counts.get(tag) ?? 0) + 1);
      tagCounts.set(plugin, counts);
    }
    return this.catalog.plugins(ctx).flatMap(({ name, description = '', tags }) => {
      const counts = tagCounts.get(name);
      if (!counts) return [];
      const count = (tag: string) => counts.get(tag) ?? 0;
      return { name, description, tags: tags.filter(count).sort((a, b) => count(b) - count(a)) };
    });
  }
}

function hasDetails({ description, tags }: Summary): boolean {
  return description !== '' || tags.length > 0;
}

function detailsOf({ description, tags }: Summary, chars: number): string {
  const share = Math.max(tags.length > 0 ? chars / 2 : chars, LEAST_CHARS);
  const purpose = firstLine(description, Math.floor(Math.min(share, PURPOSE_CHARS))).replace(/\.$/, '');
  const left = Math.floor(chars - purpose.length);
  const tagList = tags.length > 0 && left >= LEAST_CHARS ? `tags: ${clipList(tags, left)}` : '';
  return [purpose, tagList].filter(Boolean).join('; ');
}
