// Converts an operation's path, query, header and cookie parameters into tool arguments.
import type { ApiDocument } from '../document/document.js';
import { OperationError } from '../errors.js';
import { FRAMING_HEADER, isJsonType, TOKEN } from '../http.js';
import { asText, booleanAt, type JsonObject, objectAt, throwInvalidField } from '../json.js';
import type { SchemaConverter } from '../schema/converter.js';
import { isDeprecated, isSecret } from '../schema/keywords.js';
import { type Parameter, type ParameterLocation, PLACEHOLDER, type Style } from './endpoint.js';
import { argumentNames } from './names.js';

const LOCATIONS: readonly unknown[] = ['path', 'query', 'header', 'cookie'];
const STYLES = 'form simple label matrix deepObject spaceDelimited pipeDelimited tabDelimited cookie'.split(
  ' ',
);
/** OpenAPI says to ignore header parameters with the first three names. Cookies have `in: cookie`. */
const OWN_HEADER = /^(accept|content-type|authorization|cookie)$/i;

/** A cache, so that operations that share a parameter share its converted schema. */
const schemas = new WeakMap<JsonObject, JsonObject>();

/** One argument of a tool. */
export interface Argument {
  readonly name: string;
  readonly schema: JsonObject;
  readonly isRequired: boolean;
}

export interface ParameterSettings {
  readonly document: ApiDocument;
  readonly converter: SchemaConverter;
  /** Whether the config supplies this parameter, which then gets no argument. */
  readonly isSupplied: (location: ParameterLocation, name: string) => boolean;
  /** A JSON number is exact only up to 2^53, so a longer id has to come as a string. */
  readonly int64AsText: boolean;
}

export function convertParameters(
  declared: readonly JsonObject[],
  path: string,
  { document, converter, isSupplied, int64AsText }: ParameterSettings,
): { parameters: Parameter[]; inputs: Argument[] } {
  const placeholders = new Set(Array.from(path.matchAll(PLACEHOLDER), ([, name]) => name));
  const sent = declared.map(locate).filter(({ location, name }) => {
    if (location === 'path') return placeholders.delete(name);
    if (location === 'header' && (OWN_HEADER.test(name) || FRAMING_HEADER.test(name))) return false;
    return !isSupplied(location, name);
  });
  for (const name of placeholders) {
    throw new OperationError(`Its path has {${name}}, which no parameter declares. Mend the document.`);
  }

  const names = argumentNames(sent);
  const inputs: Argument[] = [];
  const parameters = sent.map(({ name, location, fields }, index): Parameter => {
    const argument = names[index] as string;
    const [mediaType, media] = Object.entries(objectAt(fields, 'content'))[0] ?? [];
    const isJson = mediaType !== undefined && isJsonType(mediaType);
    // Without a schema, its keywords may stand beside the name, as they do in Swagger 2.
    const written = fields.schema ?? (mediaType ? document.dereference(media).schema : fields.type && fields);
    const converted = converter.convert(written, isJson ? 'json' : 'text');
    const schema = schemas.get(fields) ?? parameterSchema(name, fields, converted, int64AsText);
    schemas.set(fields, schema);
    const isNeeded = location === 'path' || booleanAt(fields, 'required') === true;
    const fallback = isNeeded ? (schema.default ?? undefined) : undefined;
    inputs.push({ name: argument, schema, isRequired: isNeeded && fallback === undefined });
    return {
      name,
      location,
      argument,
      schema,
      isJson,
      fallback,
      ...styleOf(fields, location, document.dialect),
    };
  });
  return { parameters, inputs };
}

function parameterSchema(
  name: string,
  fields: JsonObject,
  converted: JsonObject,
  int64AsText: boolean,
): JsonObject {
  const schema = { ...converted };
  const description = asText(fields.description) ?? schema.description;
  if (description) schema.description = description;
  // These characters are dropped from the argument's name, so only the description tells `Time<` from `Time>`.
  if (/[<>!=~]/.test(name)) schema.description = `${description ? `${description}\n\n` : ''}Sent as ${name}`;
  if (int64AsText && schema.type === 'integer' && /^u?int64$/.test(String(schema.format))) {
    Object.assign(schema, { type: ['integer', 'string'], pattern: '^-?[0-9]+$' });
  }
  if (isDeprecated(fields)) schema.deprecated = true;
  if (isSecret(fields) && !isSecret(schema)) schema.writeOnly = true;
  return schema;
}

function locate(fields: JsonObject): { name: string; location: ParameterLocation; fields: JsonObject } {
  const name = asText(fields.name);
  if (fields.in === 'querystring') {
    throw new OperationError(
      `Its parameter ${name} is \`in: querystring\`, of OpenAPI 3.2, which is not served.`,
    );
  }
  if (name === undefined || !LOCATIONS.includes(fields.in)) {
    throw new OperationError(
      `Its parameter ${name ?? 'without a name'} needs a \`name\`, and an \`in\` of path, query, header or cookie.`,
    );
  }
  const location = fields.in as ParameterLocation;
  if (location === 'header' && !TOKEN.test(name)) {
    throw new OperationError(`Its parameter ${JSON.stringify(name)} cannot be the name of a header.`);
  }
  return { name, location, fields };
}

export function styleOf(
  fields: JsonObject,
  location: ParameterLocation,
  dialect: ApiDocument['dialect'],
): Style {
  const written = asText(fields.style) ?? (location === 'query' || location === 'cookie' ? 'form' : 'simple');
  const style = STYLES.find((known) => known.toLowerCase() === written.toLowerCase());
  if (!style || (style === 'cookie' && location !== 'cookie'))
    throwInvalidField('style', written, `one that OpenAPI defines for a ${location}`);
  return {
    style,
    explode: booleanAt(fields, 'explode') ?? (style === 'form' || style === 'cookie'),
    allowReserved: (location === 'query' || dialect === '3.2') && booleanAt(fields, 'allowReserved') === true,
  };
}
