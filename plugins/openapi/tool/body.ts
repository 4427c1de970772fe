import type { Document } from '../document/document.js';
import { Unservable } from '../failures.js';
import { essence, isJsonType, isTextType, MEDIA_TYPE } from '../http.js';
import { asList, asObject, asText, asTexts, isObject, type JsonObject, own } from '../json.js';
import type { Converter } from '../schema/converter.js';
import { allows } from '../schema/keywords.js';
import { type Argument, styleOf } from './parameters.js';
import { type Body, type Field, type FieldName, OTHER_FIELDS } from './route.js';

const BINARY = {
  type: 'object',
  properties: {
    base64: { type: 'string', description: 'The content, in base64. Give this or text.' },
    text: { type: 'string', description: 'The content, if it is text.' },
    filename: { type: 'string', description: 'The name to give the file.' },
    mimeType: { type: 'string', description: 'Its media type, such as image/png.' },
  },
  additionalProperties: false,
};

/** Of several media types, the tool sends the one whose format comes first here. */
const PREFERENCE: readonly Body['format'][] = ['json', 'form', 'multipart', 'lines', 'text', 'binary'];

/** The argument `body`, and how to send it. `undefined` if the operation takes none. */
export function convertBody(
  requestBody: JsonObject,
  converter: Converter,
  dialect: Document['dialect'],
): { body: Body; input: Argument } | undefined {
  const offers = Object.entries(asObject(requestBody.content)).map(([mediaType, media]) => {
    const schema = converter.convert(asObject(media).schema);
    const format = formatOf(mediaType, schema);
    // A form cannot carry a file, and plain JSON is the most widely understood of its kind.
    const hasFile = format === 'multipart' && hasFileField(schema);
    const rank = hasFile
      ? 0.75
      : PREFERENCE.indexOf(format) + (essence(mediaType) === 'application/json' ? 0 : 0.5);
    return { mediaType, format, schema, encoding: asObject(asObject(media).encoding), rank };
  });
  if (offers.length === 0) return undefined;
  const offer = offers.sort((first, second) => first.rank - second.rank).find(canCarry);
  if (!offer)
    throw new Unservable('Its body is a form, but not an object, so no field has a name. Mend the document.');

  const { format } = offer;
  const mediaType =
    format === 'json' && !MEDIA_TYPE.test(offer.mediaType) ? 'application/json' : offer.mediaType;
  const fields = new Map<FieldName, Field>();
  let { schema } = offer;
  if (format === 'binary') schema = BINARY;
  else if (format === 'text' && !allows(schema, 'string')) {
    const hasShape = Object.keys(schema).length > 0;
    schema = { type: 'string', contentMediaType: mediaType, ...(hasShape && { contentSchema: schema }) };
  } else if (format === 'form' || format === 'multipart') {
    const form = { encoding: offer.encoding, fields, takesFiles: format === 'multipart', dialect };
    schema = convertForm(schema, form);
  }
  const description = [...new Set([asText(requestBody.description), asText(offer.schema.description)])]
    .filter(Boolean)
    .join('\n\n');
  return {
    body: { format, mediaType, fields },
    input: {
      name: 'body',
      schema: description ? { ...schema, description } : schema,
      isRequired: requestBody.required === true,
    },
  };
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

function canCarry({ format, schema }: { format: Body['format']; schema: JsonObject }): boolean {
  return (format !== 'form' && format !== 'multipart') || !schema.type || allows(schema, 'object');
}

interface Form {
  readonly encoding: JsonObject;
  /** Filled in with what is learnt of each field. */
  readonly fields: Map<FieldName, Field>;
  readonly takesFiles: boolean;
  readonly dialect: Document['dialect'];
}

/** The schema of a form, with a binary value in place of each file. */
function convertForm(schema: JsonObject, form: Form, isBranch = false): JsonObject {
  const required = new Set(asTexts(schema.required));
  const properties = Object.entries(asObject(schema.properties)).map(([name, value]) => {
    const property = asObject(value);
    const encoding = asObject(own(form.encoding, name));
    const hasStyle = ['style', 'explode', 'allowReserved'].some((key) => encoding[key] !== undefined);
    const mediaType = asText(encoding.contentType ?? property.contentMediaType)?.split(',', 1)[0];
    const isBinary =
      form.takesFiles && (holdsBinary(property) || (form.dialect === '3.1' && isUntyped(property)));
    const fallback =
      !isBranch && required.has(name) && !isBinary ? (property.default ?? undefined) : undefined;
    if (fallback !== undefined) required.delete(name);
    // Several branches of a union may have the field.
    const known = form.fields.get(name);
    form.fields.set(name, {
      style: hasStyle ? styleOf(encoding, 'query') : undefined,
      mediaType: mediaType ?? known?.mediaType,
      isBinary: isBinary || known?.isBinary,
      fallback: fallback ?? known?.fallback,
    });
    return [name, isBinary ? asBinary(property) : value];
  });
  const takesOtherFiles = form.takesFiles && holdsBinary(schema.additionalProperties);
  if (takesOtherFiles) form.fields.set(OTHER_FIELDS, { isBinary: true });
  const { required: _, ...rest } = schema;
  return {
    ...rest,
    ...(!isBranch && { type: 'object' }),
    ...(takesOtherFiles && { additionalProperties: asBinary(asObject(schema.additionalProperties)) }),
    ...(properties.length > 0 && { properties: Object.fromEntries(properties) }),
    ...(required.size > 0 && { required: [...required] }),
    ...(Array.isArray(schema.anyOf) && {
      anyOf: schema.anyOf.map((branch) => convertForm(branch, form, true)),
    }),
  };
}

function hasFileField({ properties, additionalProperties, anyOf }: JsonObject): boolean {
  const fields = [...Object.values(asObject(properties)), additionalProperties];
  return fields.some(holdsBinary) || asList(anyOf).map(asObject).some(hasFileField);
}

function holdsBinary(schema: unknown): boolean {
  if (!isObject(schema)) return false;
  const mediaType = schema.contentEncoding ? undefined : asText(schema.contentMediaType);
  if (schema.format === 'binary' || (mediaType && !isTextType(mediaType) && !isJsonType(mediaType)))
    return true;
  return holdsBinary(schema.items) || asList(schema.anyOf).some(holdsBinary);
}

/** OpenAPI 3.1 writes a file as a schema without a type. */
function isUntyped(schema: JsonObject): boolean {
  if (schema.type === 'array') return isUntyped(asObject(schema.items));
  return !['type', 'enum', 'const', 'anyOf', 'allOf'].some((key) => key in schema);
}

function asBinary(schema: JsonObject): JsonObject {
  if (Array.isArray(schema.anyOf)) {
    return {
      ...schema,
      anyOf: schema.anyOf.map((branch) => (holdsBinary(branch) ? asBinary(branch) : branch)),
    };
  }
  if (schema.items) return { ...schema, items: asBinary(asObject(schema.items)) };
  return schema.description ? { ...BINARY, description: schema.description } : BINARY;
}
