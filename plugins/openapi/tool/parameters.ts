import { Unservable } from '../failures.js';
import { FRAMING_HEADER, isJsonType, TOKEN } from '../http.js';
import { asObject, asText, type JsonObject } from '../json.js';
import type { Converter } from '../schema/converter.js';
import { argumentNames } from './names.js';
import { type Parameter, PLACEHOLDER, type Place, type Style } from './route.js';

const PLACES: readonly unknown[] = ['path', 'query', 'header', 'cookie'];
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
  readonly converter: Converter;
  /** Which parameters the operator's entry fills in. Those are no arguments. */
  readonly isSupplied: (place: Place, name: string) => boolean;
  /** A JSON number is exact only up to 2^53, so a longer id has to come as a string. */
  readonly int64AsText: boolean;
}

export function convertParameters(
  declared: readonly JsonObject[],
  path: string,
  { converter, isSupplied, int64AsText }: ParameterSettings,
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
    const [mediaType, media] = Object.entries(asObject(fields.content))[0] ?? [];
    const converted = converter.convert(fields.schema ?? asObject(media).schema);
    const schema = schemas.get(fields) ?? parameterSchema(name, fields, converted, int64AsText);
    schemas.set(fields, schema);
    const isNeeded = place === 'path' || fields.required === true;
    const fallback = isNeeded ? (schema.default ?? undefined) : undefined;
    inputs.push({ name: argument, schema, isRequired: isNeeded && fallback === undefined });
    const isJson = mediaType !== undefined && isJsonType(mediaType);
    const { style, explode, allowReserved } = styleOf(fields, place);
    return { name, place, argument, isJson, fallback, style, explode, allowReserved };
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
  if (fields.deprecated === true) schema.deprecated = true;
  return schema;
}

function locate(fields: JsonObject): { name: string; place: Place; fields: JsonObject } {
  const name = typeof fields.name === 'number' ? String(fields.name) : asText(fields.name);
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

export function styleOf(fields: JsonObject, place: Place): Style {
  const style = asText(fields.style) ?? (place === 'query' || place === 'cookie' ? 'form' : 'simple');
  return {
    style,
    explode: typeof fields.explode === 'boolean' ? fields.explode : style === 'form',
    allowReserved: place === 'query' && fields.allowReserved === true,
  };
}
