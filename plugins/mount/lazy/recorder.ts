// Copies what one session of a server lists, with secrets masked, so that it can be stored.
import type { Secrets } from 'flowforge-mcp';
import { fieldsOf } from '../json.js';
import { type ListSink, PLAIN_WORDS } from '../list-cache.js';
import { LIST_NAMES, type ListName } from '../upstream/lists.js';
import type { UpstreamSession } from '../upstream/session.js';

/** Those that shape what is published. */
export const CAPABILITIES: readonly string[] = ['resources', 'completions'];

/** It passes everything on to `sink`. It keeps the tools that a filter drops too, as another host's filter may not. */
export class ListingRecorder implements ListSink {
  /** Each list's JSON. One whose last reading failed is missing. */
  private readonly lists = new Map<ListName, string | undefined>();

  constructor(
    private readonly session: UpstreamSession,
    private readonly sink: ListSink,
    private readonly secrets: Secrets,
  ) {}

  set description(text: string | undefined) {
    this.sink.description = text;
  }

  set instructions(text: string | undefined) {
    this.sink.instructions = text;
  }

  /** The JSON of a `WholeListing`, or `undefined` while a part of it is missing. */
  get json(): string | undefined {
    const { session, secrets, lists } = this;
    if (LIST_NAMES.some((name) => lists.get(name) === undefined)) return undefined;
    const head = JSON.stringify({
      capabilities: CAPABILITIES.filter((name) => session.supports(name)),
      description: session.description && secrets.mask(session.description),
      instructions: session.instructions && secrets.mask(session.instructions),
    });
    return `${head.slice(0, -1)},"lists":{${LIST_NAMES.map((name) => `"${name}":${lists.get(name)}`)}}}`;
  }

  replace(name: ListName, items: readonly unknown[]): boolean {
    return [this.sink.replace(name, items), this.record(name, this.masked(items))].includes(true);
  }

  noteFailed(name: ListName, reason: string): boolean {
    return [this.sink.noteFailed(name, reason), this.record(name, undefined)].includes(true);
  }

  private record(name: ListName, json: string | undefined): boolean {
    const hasChanged = this.lists.get(name) !== json;
    this.lists.set(name, json);
    return hasChanged;
  }

  private masked(items: readonly unknown[]): string | undefined {
    const mask = (value: unknown) => this.secrets.maskJson(JSON.stringify(value), PLAIN_WORDS);
    // A template that holds a secret is withheld, and masked it would no longer be.
    const isServed = (item: unknown) => {
      const { uriTemplate = '' } = fieldsOf(item);
      return mask(uriTemplate) === JSON.stringify(uriTemplate);
    };
    try {
      return mask(items.filter(isServed));
    } catch {
      // An item nests too deep.
      return undefined;
    }
  }
}
