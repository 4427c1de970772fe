// Redacts an MCP result or notice: all of its data, and none of the words that make it valid MCP.
import { isUtf8 } from 'node:buffer';
import { type CallNotice, type CallResult, parseJson, stringifyJson } from 'flowforge-mcp';
import { MARKER, URI_MARKER } from './marker.js';

type Fields = Record<string, unknown>;

const words = (text: string): ReadonlySet<string> => new Set(text.split(' '));

/** Fields whose values the protocol sets, or that tie one block to another. */
const PROTOCOL = words(
  'type role mimeType audience lastModified level method mode cacheScope includeContext toolChoice modelPreferences id toolUseId elicitationId sizes theme',
);
/** Fields that hold more of the protocol's own objects. */
const PARTS = words(
  'content contents messages resource completion values annotations icons progress question params tools',
);
/** What a form needs to be answered. */
const CHOICES = words('type format enum const required $schema');
const MEDIA = words('image audio');
const TEXT_TYPE =
  /^\s*(text\/|message\/|[^;]*[/+-](json|xml|ya?ml|toml|csv|ndjson|jsonl|json-seq|javascript|typescript|graphql|sql|jwt|urlencoded|sh|pem-file)\s*(;|$))/i;
const HOST_META = 'flowforge-mcp/';

/** One for each result or notice. */
export class MessageRedactor {
  /** A tool with an output schema sends its JSON twice. */
  private longest = { text: '', redacted: '' };

  constructor(private readonly redactText: (text: string) => string) {}

  redact<Message extends CallResult | CallNotice>(message: Message): Message {
    return this.part(message) as Message;
  }

  private part(value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item) => this.part(item));
    if (typeof value === 'string') return this.text(value);
    return isFields(value) ? mapFields(value, (field, name) => this.field(name, field, value)) : value;
  }

  private field(name: string, value: unknown, holder: Fields): unknown {
    if (PROTOCOL.has(name)) return value;
    if (PARTS.has(name)) return this.part(value);
    if (name === '_meta' && isFields(value)) return this.meta(value);
    if (name === 'requestedSchema' && isFields(value)) return this.form(value);
    if (name === 'data' && MEDIA.has(String(holder.type))) return value;
    // The error with which a 2025 client is asked to open a page.
    if (holder.isError && isFields(value) && Object.keys(value).join() === 'elicitations')
      return { elicitations: this.part(value.elicitations) };
    if (typeof value !== 'string') {
      const isData = name === 'data' || name === 'structuredContent' || typeof value === 'object';
      return isData ? this.json(value) : value;
    }
    if (name === 'blob') return this.blob(value, holder.mimeType);
    if (name === 'uri' || name === 'src') return this.uri(value);
    // The user must be able to open it.
    return name === 'url' && holder.mode === 'url' ? value : this.text(value);
  }

  private text(text: string): string {
    if (text === this.longest.text) return this.longest.redacted;
    const redacted = this.redactText(text);
    if (text.length > this.longest.text.length) this.longest = { text, redacted };
    return redacted;
  }

  /** Through its text, so that the two agree. */
  private json(value: unknown): unknown {
    if (value === undefined) return value;
    const isObject = isFields(value) || Array.isArray(value);
    const json = stringifyJson(isObject ? value : [value]);
    const redacted = this.text(json);
    if (redacted === json) return value;
    return isObject ? parseJson(redacted) : (parseJson(redacted) as unknown[])[0];
  }

  /** The numbers that one built-in plugin leaves for another are not data. */
  private meta(meta: Fields): unknown {
    const own = Object.entries(meta).filter(
      ([name, value]) => name.startsWith(HOST_META) && ['number', 'boolean'].includes(typeof value),
    );
    const others = { ...meta };
    for (const [name] of own) delete others[name];
    return { ...(this.json(others) as Fields), ...Object.fromEntries(own) };
  }

  /** A default with a match is left out, or the user would send the marker back. */
  private form(schema: Fields): Fields {
    return mapFields(schema, (value, name) => {
      if (CHOICES.has(name)) return value;
      if (name === 'default') return this.json(value) === value ? value : undefined;
      const inner = (one: unknown) => (isFields(one) ? this.form(one) : this.part(one));
      if (name === 'properties' && isFields(value)) return mapFields(value, inner);
      return Array.isArray(value) ? value.map(inner) : inner(value);
    });
  }

  private uri(uri: string): string {
    if (/^data:(image|audio)\//i.test(uri)) return uri;
    const redacted = this.text(uri);
    if (redacted === uri) return uri;
    const escaped = redacted.replaceAll(MARKER, URI_MARKER);
    return URL.canParse(escaped) ? escaped : `redacted:${URI_MARKER}`;
  }

  private blob(base64: string, mimeType: unknown): string {
    if (mimeType !== undefined && !TEXT_TYPE.test(String(mimeType).slice(0, 200))) return base64;
    const bytes = Buffer.from(base64, 'base64');
    if (mimeType === undefined && !isUtf8(bytes)) return base64;
    const mark = bytes.length % 2 === 0 ? bytes.toString('hex', 0, 2) : '';
    const swapped = (some: Buffer) => (mark === 'feff' ? some.swap16() : some);
    // Latin-1 gives back every byte of any other encoding.
    const encoding = mark === 'fffe' || mark === 'feff' ? 'utf16le' : isUtf8(bytes) ? 'utf8' : 'latin1';
    const text = swapped(bytes).toString(encoding);
    const redacted = this.text(text);
    return redacted === text ? base64 : swapped(Buffer.from(redacted, encoding)).toString('base64');
  }
}

/** Not an array, nor a long number. */
export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

export function mapFields(fields: Fields, change: (value: unknown, name: string) => unknown): Fields {
  const changed = Object.entries(fields).map(([name, value]) => [name, change(value, name)] as const);
  return Object.fromEntries(changed.filter(([, value]) => value !== undefined));
}
