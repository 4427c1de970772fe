// Converts an operation's request body into the tool's `body` argument.
import type { ApiDocument } from '../document/document.js';
import { MEDIA_TYPE } from '../http.js';
import { asObject, asText, asTexts, booleanAt, type JsonObject, objectAt, own } from '../json.js';
import type { SchemaConverter } from '../schema/converter.js';
import { allows, isSecret } from '../schema/keywords.js';
import { type Body, type Field, type FieldName, OTHER_FIELDS } from './endpoint.js';
import { chooseMediaType, holdsBinary } from './media-types.js';
import { type Argument, styleOf } from './parameters.js';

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

/** The argument `body`, and how to send it. `undefined` if the operation takes none. */
export function convertBody(
  requestBody: JsonObject,
  converter: SchemaConverter,
  document: ApiDocument,
): { body: Body; input: Argument } | undefined {
  const option = chooseMediaType(objectAt(requestBody, 'content'), converter, document);
  if (!option) return undefined;

  const { format } = option;
  const mediaType =
    format === 'json' && !MEDIA_TYPE.test(option.mediaType) ? 'application/json' : option.mediaType;
  const fields = new Map<FieldName, Field>();
  let { schema } = option;
  if (format === 'binary') schema = BINARY;
  else if (format === 'text' && !allows(schema, 'string')) {
    const hasShape = Object.keys(schema).length > 0;
    schema = { type: 'string', contentMediaType: mediaType, ...(hasShape && { contentSchema: schema }) };
  } else if (format === 'form' || format === 'multipart') {
    const encoding = objectAt(option.media, 'encoding');
    schema = convertForm(schema, {
      encoding,
      fields,
      takesFiles: format === 'multipart',
      dialect: document.dialect,
    });
  }
  // A text or a file is one value, so a secret anywhere in it makes all of it one.
  if (
    (format === 'binary' || format === 'text') &&
    !isSecret(schema) &&
    converter.holdsSecret(option.written)
  )
    schema = { ...schema, writeOnly: true };
  const description = [...new Set([asText(requestBody.description), asText(option.schema.description)])]
    .filter(Boolean)
    .join('\n\n');
  return {
    body: { format, mediaType, schema, fields },
    input: {
      name: 'body',
      schema: description ? { ...schema, description } : schema,
      isRequired: booleanAt(requestBody, 'required') === true,
    },
  };
}

interface Form {
  readonly encoding: JsonObject;
  /** An output: `convertForm` adds how each field is to be sent. */
  readonly fields: Map<FieldName, Field>;
  readonly takesFiles: boolean;
  readonly dialect: ApiDocument['dialect'];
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
      form.takesFiles && (holdsBinary(property) || (form.dialect >= '3.1' && isUntyped(property)));
    const fallback =
      !isBranch && required.has(name) && !isBinary ? (property.default ?? undefined) : undefined;
    if (fallback !== undefined) required.delete(name);
    // Several branches of a union may have the field.
    const known = form.fields.get(name);
    form.fields.set(name, {
      style: hasStyle ? styleOf(encoding, 'query', form.dialect) : undefined,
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
  const { description } = schema;
  return {
    ...BINARY,
    ...(description !== undefined && { description }),
    ...(isSecret(schema) && { writeOnly: true }),
  };
}
