// Converts a Swagger 2 operation to OpenAPI 3's form.
import { OperationError } from '../errors.js';
import { essence } from '../http.js';
import { asObject, asText, asTexts, booleanAt, type JsonObject, own, throwInvalidField } from '../json.js';
import type { OperationDetails } from './operations.js';

const MULTIPART = 'multipart/form-data';
const FORM = 'application/x-www-form-urlencoded';
const STYLES = { csv: '', multi: '', ssv: 'spaceDelimited', tsv: 'tabDelimited', pipes: 'pipeDelimited' };

export function upgradeOperation(
  { consumes, produces }: JsonObject,
  parameters: readonly JsonObject[],
  successes: readonly JsonObject[],
): OperationDetails {
  // The last one wins: the operation's parameters follow the path item's.
  const body = parameters.findLast((parameter) => parameter.in === 'body');
  const fields = parameters.filter((parameter) => parameter.in === 'formData');
  return {
    parameters: parameters
      .filter((parameter) => parameter.in !== 'body' && parameter.in !== 'formData')
      .map((parameter) => ({ ...parameter, ...styleOf(parameter), schema: parameter.schema ?? parameter })),
    requestBody: body ? wholeBody(body, asTexts(consumes)) : formBody(fields, asTexts(consumes)),
    produces: responseTypes(asTexts(produces), successes),
    answer: successes.find(hasData)?.schema,
  };
}

function styleOf({ collectionFormat, type }: JsonObject): JsonObject {
  if (lower(type) !== 'array') return {};
  const format = lower(collectionFormat) ?? 'csv';
  const style =
    own(STYLES, format) ?? throwInvalidField('collectionFormat', format, 'csv, ssv, tsv, pipes or multi');
  return { style: style || undefined, explode: format === 'multi' };
}

function wholeBody({ schema, description, required }: JsonObject, consumes: string[]): JsonObject {
  const types = consumes.length > 0 ? consumes : ['application/json'];
  return { description, required, content: Object.fromEntries(types.map((type) => [type, { schema }])) };
}

function formBody(fields: readonly JsonObject[], consumes: string[]): JsonObject {
  if (fields.length === 0) return {};
  const types = consumes.map(essence);
  const hasFile = fields.some(({ type, items }) =>
    [type, asObject(items).type].some((one) => lower(one) === 'file'),
  );
  const type = hasFile || (types.includes(MULTIPART) && !types.includes(FORM)) ? MULTIPART : FORM;
  const byName = (value: (field: JsonObject) => unknown) =>
    Object.fromEntries(fields.map((field) => [nameOf(field), value(field)]));
  const required = fields.filter((field) => booleanAt(field, 'required')).map(nameOf);
  // In Swagger 2, a form field has its schema's keywords directly on it.
  const schema = { type: 'object', properties: byName((field) => field), required };
  return { required: required.length > 0, content: { [type]: { schema, encoding: byName(styleOf) } } };
}

function nameOf(field: JsonObject): string {
  const name = asText(field.name);
  if (name === undefined) throw new OperationError('A field of its form has no `name`. Mend the document.');
  return name;
}

function lower(value: unknown): string | undefined {
  return asText(value)?.toLowerCase();
}

function responseTypes(produces: string[], successes: readonly JsonObject[]): string[] {
  if (produces.length > 0) return produces;
  return successes.some(hasData) ? ['application/json'] : [];
}

function hasData({ schema }: JsonObject): boolean {
  return Boolean(schema) && asObject(schema).type !== 'file';
}
