// Chooses which of a body's media types the tool sends.
import type { ApiDocument } from '../document/document.js';
import { OperationError } from '../errors.js';
import { essence, isJsonType, isTextType } from '../http.js';
import { asList, asObject, asText, isObject, type JsonObject, objectAt } from '../json.js';
import type { SchemaConverter } from '../schema/converter.js';
import { allows } from '../schema/keywords.js';
import type { Body } from './endpoint.js';

/** Of several media types, the tool sends the one whose format comes first here. */
const PREFERENCE: readonly Body['format'][] = ['json', 'form', 'multipart', 'lines', 'text', 'binary'];
const JSON_PATCH = 'application/json-patch+json';
/** One item of a JSON Patch (RFC 6902). */
const PATCH_OPERATION = {
  type: 'object',
  properties: {
    op: {
      type: 'string',
      enum: ['add', 'remove', 'replace', 'move', 'copy', 'test'],
      description: 'What to do.',
    },
    path: { type: 'string', description: 'Where, as a JSON Pointer such as /spec/replicas.' },
    from: { type: 'string', description: 'For move and copy: the JSON Pointer of the source.' },
    value: { description: 'For add, replace and test: the value.' },
  },
  required: ['op', 'path'],
};

/** One media type in which an operation takes its body. */
export interface MediaTypeOption {
  readonly mediaType: string;
  readonly format: Body['format'];
  /** The schema before conversion. */
  readonly written: unknown;
  readonly schema: JsonObject;
  readonly media: JsonObject;
}

/** `undefined` if the body has no media type. Throws `OperationError` if none can be sent. */
export function chooseMediaType(
  content: JsonObject,
  converter: SchemaConverter,
  document: ApiDocument,
): MediaTypeOption | undefined {
  const options = Object.keys(content).map((mediaType): MediaTypeOption => {
    const media = document.dereference(objectAt(content, mediaType));
    const { schema: whole, itemSchema } = media;
    const written = itemSchema ? { type: 'array', items: itemSchema, allOf: asList(whole) } : whole;
    const schema = converter.convert(written);
    return { mediaType, format: formatOf(mediaType, schema), written, schema, media };
  });
  const ranked = options.map((option) => ({ option, rank: rankOf(option) })).sort((a, b) => a.rank - b.rank);
  const best = (ranked.find(({ option }) => !whyUnsupported(option)) ?? ranked[0])?.option;
  const reason = best && whyUnsupported(best);
  if (reason) throw new OperationError(reason);
  return best && essence(best.mediaType) === JSON_PATCH ? { ...best, schema: asPatch(best.schema) } : best;
}

function rankOf({ mediaType, format, schema }: MediaTypeOption): number {
  const type = essence(mediaType);
  // A form cannot carry a file, and plain JSON is the most widely understood of its kind.
  if (format === 'multipart' && hasFileField(schema)) return 0.75;
  if (format !== 'json') return PREFERENCE.indexOf(format) + 0.5;
  if (type === 'application/json') return 0;
  // Swagger 2 gives all types one schema, but a JSON Patch is a list and a merge patch an object.
  const isMismatch = allows(schema, 'array') ? type.endsWith('merge-patch+json') : type === JSON_PATCH;
  return isMismatch ? 0.6 : 0.5;
}

/** A JSON Patch is a list, but documents often give the schema of one item, or a bare object. This corrects both. */
function asPatch(schema: JsonObject): JsonObject {
  if (!allows(schema, 'object') || allows(schema, 'array') || schema.anyOf || schema.allOf) return schema;
  const { op, path } = asObject(schema.properties);
  if (op && path) return { type: 'array', items: schema };
  const { description } = schema;
  return schema.properties
    ? schema
    : { type: 'array', items: PATCH_OPERATION, ...(description !== undefined && { description }) };
}

function whyUnsupported({ format, schema, media }: MediaTypeOption): string | undefined {
  if (format !== 'form' && format !== 'multipart') return undefined;
  const fields = Object.values(objectAt(media, 'encoding')).map(asObject);
  const unserved =
    ['itemSchema', 'prefixEncoding', 'itemEncoding'].find((key) =>
      [media, ...fields].some((one) => one[key]),
    ) ??
    (fields.some(({ encoding }) => isObject(encoding)) && 'encoding');
  if (unserved)
    return `Its body has unnamed or nested parts (\`${unserved}\`, of OpenAPI 3.2), which are not served.`;
  if (!schema.type || allows(schema, 'object')) return undefined;
  return 'Its body is a form, but not an object, so no field has a name. Mend the document.';
}

function formatOf(mediaType: string, schema: JsonObject): Body['format'] {
  const type = essence(mediaType);
  const isStructured = Boolean(schema.anyOf) || /object|array/.test(String(schema.type));
  if (schema.format === 'binary' && !isStructured) return 'binary';
  if (isJsonType(type)) return 'json';
  const isText = allows(schema, 'string') && !allows(schema, 'object');
  if (type === 'application/x-www-form-urlencoded') return isText ? 'text' : 'form';
  if (type.startsWith('multipart/')) return isText ? 'binary' : 'multipart';
  if (/ndjson$|jsonl$/.test(type) && isStructured) return 'lines';
  // JSON is YAML too.
  if (/ya?ml$/.test(type) && isStructured) return 'json';
  if (isTextType(type)) return 'text';
  const isOpen = type === '*/*' || type === 'application/*' || !type.includes('/');
  return isOpen && (isStructured || schema.type) ? 'json' : 'binary';
}

function hasFileField({ properties, additionalProperties, anyOf }: JsonObject): boolean {
  const fields = [...Object.values(asObject(properties)), additionalProperties];
  return fields.some(holdsBinary) || asList(anyOf).map(asObject).some(hasFileField);
}

export function holdsBinary(schema: unknown): boolean {
  if (!isObject(schema)) return false;
  const mediaType = schema.contentEncoding ? undefined : asText(schema.contentMediaType);
  if (schema.format === 'binary' || (mediaType && !isTextType(mediaType) && !isJsonType(mediaType)))
    return true;
  return holdsBinary(schema.items) || asList(schema.anyOf).some(holdsBinary);
}
