// Builds the forms that a client is asked to fill in, and checks its answers.
import { isDeepStrictEqual } from 'node:util';
import { ToolError } from '../authoring/errors.js';
import type { Checked } from '../model/entry.js';
import { isObject, type JsonObject } from '../model/json.js';
import type { InputRequest } from '../model/mcp.js';
import { isSpecType } from '../schema/mcp.js';

/** Checks a client's answer to one question. */
export type Reader<T> = (answer: JsonObject) => Checked<T> | Promise<Checked<T>>;

export const CONFIRMATION: JsonObject = {
  type: 'object',
  properties: { confirm: { type: 'boolean', title: 'Yes, go ahead' } },
  required: ['confirm'],
};

const LISTS_IN_FORMS = '2025-11-25';

const IS_ANSWER: Record<InputRequest['method'], (answer: unknown) => boolean> = {
  'elicitation/create': (answer) => isSpecType.ElicitResult(answer),
  'sampling/createMessage': (answer) => isSpecType.CreateMessageResultWithTools(answer),
  'roots/list': (answer) => isSpecType.ListRootsResult(answer),
};

/** A form, as far as the client's revision can show it. */
export function formQuestion(message: string, form: JsonObject, revision: string): InputRequest {
  const requestedSchema = revision < LISTS_IN_FORMS ? withoutLists(form, revision) : form;
  return { method: 'elicitation/create', params: { mode: 'form', message, requestedSchema } } as InputRequest;
}

/** Whether a plain yes answers it. */
export function isConfirmation(question: InputRequest): boolean {
  const { method, params } = question;
  return (
    method === 'elicitation/create' &&
    params.mode !== 'url' &&
    isDeepStrictEqual(params.requestedSchema, CONFIRMATION)
  );
}

/** The form to send again after a wrong answer. The reason goes in each field that it names, or else in the first. */
export function withReason(question: InputRequest, reason: string): InputRequest {
  if (question.method !== 'elicitation/create' || question.params.mode === 'url') return question;
  const { requestedSchema } = question.params;
  const properties = { ...requestedSchema.properties };
  const named = Object.entries(properties).filter(([name]) => reason.includes(name));
  for (const [name, field] of named.length > 0 ? named : Object.entries(properties).slice(0, 1)) {
    properties[name] = {
      ...field,
      description: `The last answer did not fit. ${reason} ${field.description ?? ''}`.trimEnd(),
    };
  }
  return { ...question, params: { ...question.params, requestedSchema: { ...requestedSchema, properties } } };
}

/** `refusal` is what a form that was declined or cancelled gives. */
export function readForm<T>(refusal: T, check: Reader<T>): Reader<T> {
  return ({ action, content }) => {
    if (action === 'decline' || action === 'cancel') return { value: refusal };
    if (action === 'accept') return check(isObject(content) ? content : {});
    return { problems: ['Its action is not "accept", "decline" or "cancel".'] };
  };
}

export function checkConfirmation({ confirm }: JsonObject): Checked<boolean> {
  return typeof confirm === 'boolean'
    ? { value: confirm }
    : { problems: ['"confirm" must be true or false.'] };
}

export function readWhole(method: InputRequest['method']): Reader<JsonObject> {
  if (!Object.hasOwn(IS_ANSWER, method))
    throw new TypeError(`A question's method is one of ${Object.keys(IS_ANSWER).join(', ')}.`);
  return (answer) =>
    IS_ANSWER[method](answer) ? { value: answer } : { problems: [`It is not a result of ${method}.`] };
}

function withoutLists(form: JsonObject, revision: string): JsonObject {
  const fields = Object.entries(form.properties ?? {});
  const isList = ([, field]: [string, unknown]) => isObject(field) && field.type === 'array';
  const needed = fields
    .filter(isList)
    .find(([name]) => Array.isArray(form.required) && form.required.includes(name));
  if (needed) {
    throw new ToolError(
      `The form's field "${needed[0]}" is a list, which a client of ${revision} cannot show. Use a client of ${LISTS_IN_FORMS} or later.`,
    );
  }
  return { ...form, properties: Object.fromEntries(fields.filter((field) => !isList(field))) };
}
