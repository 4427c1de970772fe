// Redacts an MCP result or notice: all of its data, and none of the words that make it valid MCP.
import { type CallNotice, type CallResult, parseJson, stringifyJson } from 'flowforge-mcp';
import { textIn } from './base64.js';
import { isKeyMarker, LONGEST_LINE } from './key-lines.js';
import { MARKER, URI_MARKER } from './marker.js';

type Fields = Record<string, unknown>;

const words = (text: string): ReadonlySet<string> => new Set(text.split(' '));

/** Fields whose values the protocol sets. One that has another form is some server's data. */
const PROTOCOL = new Map<string, RegExp>([
  ...[...words('type role audience level method mode cacheScope includeContext theme')].map(
    (name) => [name, /^[A-Za-z_/]{1,24}$/] as const,
  ),
  ['mimeType', /^[a-z]+\/[\w.+-]+(?:; ?(?:charset|profile)=[\w-]{1,16})?$/i],
  ['lastModified', /^\d{4}-\d\d-\d\dT[\d:.+Z-]+$/],
  ['sizes', /^(?:\d{1,5}x\d{1,5}|any)$/],
]);
/** The field that ties a block or a question to another, by its `type` or `mode`. */
const TIES = new Map([
  ['tool_use', 'id'],
  ['tool_result', 'toolUseId'],
  ['url', 'elicitationId'],
]);
/** Fields that hold more of the protocol's own objects. */
const PARTS = words(
  'content contents messages resource completion values annotations icons progress question params tools toolChoice modelPreferences hints',
);
/** What a form needs to be answered. */
const CHOICES = words('type format enum const required $schema');
const MEDIA = words('image audio');
const TEXT_TYPE = /^text\/|[/+](?:json|xml)\b/i;
const HOST_META = 'flowforge-mcp/';
const OWN_META = /^(?:true|false|\d{1,10}|\{"id":"[\da-f]{20}"\})$/;

/** One for each result or notice. */
export class MessageRedactor {
  /** A tool with an output schema sends its JSON twice. */
  private longest = { text: '', redacted: '' };

  constructor(private readonly redactText: (text: string) => string) {}

  redact<Message extends CallResult | CallNotice>(message: Message): Message {
    return this.part(message) as Message;
  }

  private part(value: unknown): unknown {
    if (Array.isArray(value)) return this.withoutKeyLines(value).map((item) => this.part(item));
    if (typeof value === 'string') return this.text(value);
    return isFields(value) ? mapFields(value, (field, name) => this.field(name, field, value)) : value;
  }

  /** Some servers send a list of lines as one block for each. */
  private withoutKeyLines(blocks: readonly unknown[]): readonly unknown[] {
    const lineOf = (block: unknown) =>
      isFields(block) && typeof block.text === 'string' && block.text.length <= LONGEST_LINE
        ? block.text
        : '';
    if (!blocks.some((block) => isKeyMarker(lineOf(block)))) return blocks;
    const lines = this.json(blocks.map(lineOf)) as string[];
    return blocks.map((block, index) =>
      lines[index] ? { ...(block as Fields), text: lines[index] } : block,
    );
  }

  private field(name: string, value: unknown, holder: Fields): unknown {
    const form = PROTOCOL.get(name);
    if (form && [value].flat().every((word) => typeof word === 'string' && form.test(word))) return value;
    if (name === TIES.get(String(holder.type ?? holder.mode))) return value;
    if (PARTS.has(name)) return this.part(value);
    if (name === '_meta' && isFields(value)) return this.meta(value);
    if (name === 'requestedSchema' && isFields(value)) return this.form(value);
    // The error with which a 2025 client is asked to open a page.
    if (holder.isError && isFields(value) && Object.keys(value).join() === 'elicitations')
      return { elicitations: this.part(value.elicitations) };
    if (typeof value !== 'string') {
      const isData = name === 'data' || name === 'structuredContent' || typeof value === 'object';
      return isData ? this.json(value) : value;
    }
    if (name === 'blob' || (name === 'data' && MEDIA.has(String(holder.type))))
      return this.blob(value, holder.mimeType);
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

  /** An approval's id, and the numbers that one built-in plugin leaves for another, are not data. */
  private meta(meta: Fields): unknown {
    const own = Object.entries(meta).filter(
      ([name, value]) => name.startsWith(HOST_META) && OWN_META.test(stringifyJson(value)),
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

  /** By its bytes, since many a text file is sent as `application/octet-stream`. */
  private blob(base64: string, mimeType: unknown): string {
    const encoded = textIn(base64, TEXT_TYPE.test(String(mimeType)));
    if (!encoded) return base64;
    const redacted = this.text(encoded.text);
    // MCP has only the padded form.
    return redacted === encoded.text
      ? base64
      : Buffer.from(encoded.encode(redacted), 'base64').toString('base64');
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
