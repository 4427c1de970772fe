import type { Document } from '../document/document.js';
import { Unservable } from '../failures.js';
import { FRAMING_HEADER, isJsonType, TOKEN } from '../http.js';
import { asText, booleanAt, type JsonObject, objectAt, unreadable } from '../json.js';
import type { Converter } from '../schema/converter.js';
import { isDeprecated, isSecret } from '../schema/keywords.js';
import { argumentNames } from './names.js';
import { type Parameter, PLACEHOLDER, type Place, type Style } from './route.js';

const PLACES: readonly unknown[] = ['path', 'query', 'header', 'cookie'];
const STYLES = 'form simple label matrix deepObject spaceDelimited pipeDelimited tabDelimited cookie'.split(
  ' ',
);
/** OpenAPI says to ignore parameters for the first three. Cookies are parameters of their own. */
const OWN_HEADER = /^(accept|content-type|authorization|cookie)$/i;

/** A parameter that many operations refer to has one schema. */
const schemas = new WeakMap<JsonObject, JsonObject>();

/** One argument of a tool. */
export interface Argument {
  readonly name: string;
  readonly schema: JsonObject;
  readonly isRequired: boolean;
}

export interface ParameterSettings {
  readonly document: Document;
  readonly converter: Converter;
  /** Which parameters the operator's entry fills in. Those are no arguments. */
  readonly isSupplied: (place: Place, name: string) => boolean;
  /** A JSON number is exact only up to 2^53, so a longer id has to come as a string. */
  readonly int64AsText: boolean;
}

export function convertParameters(
  declared: readonly JsonObject[],
  path: string,
  { document, converter, isSupplied, int64AsText }: ParameterSettings,
): { parameters: Parameter[]; inputs: Argument[] } {
  const placeholders = new Set(Array.from(path.matchAll(PLACEHOLDER), ([, name]) => name));
  const sent = declared.map(locate).filter(({ place, name }) => {
    if (place === 'path') return placeholders.delete(name);
    if (place === 'header' && (OWN_HEADER.test(name) || FRAMING_HEADER.test(name))) return false;
    return !isSupplied(place, name);
  });
  for (const name of placeholders) {
    throw new Unservable(`Its path has {${name}}, which no parameter declares. Mend the document.`);
  }

  const names = argumentNames(sent);
  const inputs: Argument[] = [];
  const parameters = sent.map(({ name, place, fields }, index): Parameter => {
    const argument = names[index] as string;
    const [mediaType, media] = Object.entries(objectAt(fields, 'content'))[0] ?? [];
    const isJson = mediaType !== undefined && isJsonType(mediaType);
    // Without a schema, its keywords may stand beside the name, as they do in Swagger 2.
    const written = fields.schema ?? (mediaType ? document.follow(media).schema : fields.type && fields);
    const converted = converter.convert(written, isJson ? 'json' : 'text');
    const schema = schemas.get(fields) ?? parameterSchema(name, fields, converted, int64AsText);
    schemas.set(fields, schema);
    const isNeeded = place === 'path' || booleanAt(fields, 'required') === true;
    const fallback = isNeeded ? (schema.default ?? undefined) : undefined;
    inputs.push({ name: argument, schema, isRequired: isNeeded && fallback === undefined });
    return { name, place, argument, schema, isJson, fallback, ...styleOf(fields, place, document.dialect) };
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
  // The argument's name loses these, and `Time<` and `Time>` are told apart by nothing else.
  if (/[<>!=~]/.test(name)) schema.description = `${description ? `${description}\n\n` : ''}Sent as ${name}`;
  if (int64AsText && schema.type === 'integer' && /^u?int64$/.test(String(schema.format))) {
    Object.assign(schema, { type: ['integer', 'string'], pattern: '^-?[0-9]+$' });
  }
  if (isDeprecated(fields)) schema.deprecated = true;
  if (isSecret(fields) && !isSecret(schema)) schema.writeOnly = true;
  return schema;
}

function locate(fields: JsonObject): { name: string; place: Place; fields: JsonObject } {
  const name = asText(fields.name);
  if (fields.in === 'querystring') {
    throw new Unservable(
      `Its parameter ${name} is \`in: querystring\`, of OpenAPI 3.2, which is not served.`,
    );
  }
  if (name === undefined || !PLACES.includes(fields.in)) {
    throw new Unservable(
      `Its parameter ${name ?? 'without a name'} needs a \`name\`, and an \`in\` of path, query, header or cookie.`,
    );
  }
  const place = fields.in as Place;
  if (place === 'header' && !TOKEN.test(name)) {
    throw new Unservable(`Its parameter ${JSON.stringify(name)} cannot be the name of a header.`);
  }
  return { name, place, fields };
}

export function styleOf(fields: JsonObject, place: Place, dialect: Document['dialect']): Style {
  const written = asText(fields.style) ?? (place === 'query' || place === 'cookie' ? 'form' : 'simple');
  const style = STYLES.find((known) => known.toLowerCase() === written.toLowerCase());
  if (!style || (style === 'cookie' && place !== 'cookie'))
    unreadable('style', written, `one that OpenAPI defines for a ${place}`);
  return {
    style,
    explode: booleanAt(fields, 'explode') ?? (style === 'form' || style === 'cookie'),
    allowReserved: (place === 'query' || dialect === '3.2') && booleanAt(fields, 'allowReserved') === true,
  };
}
