// A parsed OpenAPI document, and the resolution of its `$ref`s.
import { unescape as percentDecode } from 'node:querystring';
import { configError, OperationError } from '../errors.js';
import { asObject, asText, isObject, type JsonObject, own } from '../json.js';
import { listingBudget, type Spend } from './budgets.js';

const MAX_HOPS = 50;

/** An OpenAPI document with the files that it refers to. */
export class ApiDocument {
  readonly root: JsonObject;
  readonly dialect: '2.0' | '3.0' | '3.1' | '3.2';
  /** The named schemas: `components.schemas`, or `definitions` in Swagger 2. */
  readonly schemas: JsonObject;
  /** Bounds the size of the tools. `readDocument` raises the limit once it knows the size of all the files. */
  spendListing: Spend = listingBudget(0);
  /** The file that each `$ref` object came from, if not the main one. A relative reference is resolved against it. */
  readonly sourceUrls = new Map<JsonObject, URL>();
  /** The address that the document gives itself in `$self`. */
  private readonly self: string | undefined;
  private readonly resolvedRefs = new Map<string, unknown>();

  /** `files` maps each file's URL to its content, or to the error from reading it. The main file's key is `''`. */
  constructor(
    private readonly files: ReadonlyMap<string, unknown>,
    readonly url: URL,
    label: string,
  ) {
    this.root = asObject(files.get(''));
    const { openapi, swagger, paths, components, definitions } = this.root;
    const version = asText(openapi) ?? asText(swagger);
    const [, major, minor = '0'] = /^([23])(?:\.(\d+)|$)/.exec(String(version)) ?? [];
    if (!major) {
      const found =
        version === undefined ? 'it has no `openapi` or `swagger` field' : 'its version is unknown';
      throw configError(
        'openapi-invalid',
        `${label} is not an OpenAPI document: ${found}. Give one in Swagger 2.0 or in OpenAPI 3.0 to 3.2.`,
      );
    }
    if (paths != null && !isObject(paths)) {
      throw configError(
        'openapi-invalid',
        `${label} is not an OpenAPI document: its \`paths\` must be an object.`,
      );
    }
    this.dialect = major === '2' ? '2.0' : minor === '0' ? '3.0' : minor === '1' ? '3.1' : '3.2';
    const self = asText(this.root.$self);
    this.self = self && URL.canParse(self, url.href) ? new URL(self, url).href : undefined;
    this.schemas = asObject(asObject(components).schemas ?? definitions);
  }

  /** Splits a reference into the key of its file and the pointer inside that. */
  locate(ref: string, from: URL = this.url): { key: string; pointer: string } {
    const [address = '', ...fragment] = ref.split('#');
    const href = URL.canParse(address, from.href) ? new URL(address, from).href : address;
    return { key: href === this.url.href || href === this.self ? '' : href, pointer: fragment.join('#') };
  }

  /** What an object's reference points at, which may be another reference. */
  resolveRef(holder: JsonObject, field = '$ref'): unknown {
    const sourceUrl = this.sourceUrls.get(holder);
    const place = sourceUrl && this.locate(String(holder[field]), sourceUrl);
    const ref = place ? `${place.key}#${place.pointer}` : String(holder[field]);
    if (!this.resolvedRefs.has(ref)) this.resolvedRefs.set(ref, this.find(ref));
    return this.resolvedRefs.get(ref);
  }

  /** Follows a chain of `$ref`s to the final object. Keys beside a `$ref` override those of its target. */
  dereference(value: unknown): JsonObject {
    let object = asObject(value);
    let overrides: JsonObject | undefined;
    for (let hops = 0; typeof object.$ref === 'string'; hops++) {
      if (hops === MAX_HOPS)
        throw new OperationError(`The $ref ${this.show(object.$ref)} leads in a circle.`);
      if (Object.keys(object).length > 1) overrides = { ...object, ...overrides, $ref: undefined };
      object = asObject(this.resolveRef(object));
    }
    return overrides ? { ...object, ...overrides } : object;
  }

  private find(ref: string): unknown {
    const { key, pointer } = this.locate(ref);
    let value = this.files.get(key);
    if (value instanceof Error) {
      throw new OperationError(`The $ref ${this.show(ref)} is not followed: ${value.message}`);
    }
    if (/^[^/]/.test(pointer)) value = findAnchor(value, pointer);
    for (const step of percentDecode(pointer).split('/').slice(1)) {
      const name = step.replaceAll('~1', '/').replaceAll('~0', '~');
      value = typeof value === 'object' && value !== null ? own(value, name) : undefined;
    }
    if (isObject(value) || typeof value === 'boolean') return value;
    throw new OperationError(`The $ref ${this.show(ref)} points at nothing. Mend the document.`);
  }

  private show(ref: string): string {
    const relative = ref.replace(new URL('.', this.url).href, '').replace(/#$/, '');
    return JSON.stringify(relative.slice(0, 200));
  }
}

const anchorsByFile = new WeakMap<object, Map<unknown, unknown>>();

function findAnchor(file: unknown, name: string): unknown {
  if (!isObject(file)) return undefined;
  if (!anchorsByFile.has(file)) {
    const anchors = new Map<unknown, unknown>();
    const visit = (value: unknown): void => {
      if (typeof value !== 'object' || value === null) return;
      if ('$anchor' in value) anchors.set(value.$anchor, value);
      Object.values(value).forEach(visit);
    };
    visit(file);
    anchorsByFile.set(file, anchors);
  }
  return anchorsByFile.get(file)?.get(name);
}
