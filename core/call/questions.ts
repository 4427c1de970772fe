import { createHash } from 'node:crypto';
import {
  type InputRequest,
  inputRequired,
  inputResponse,
  isSpecType,
  type JsonSchemaType,
} from '@modelcontextprotocol/server';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/server/validators/ajv';
import type { Context, QuestionOptions } from '../model/context.js';
import { isObject, type JsonObject } from '../model/json.js';
import { type Infer, isJsonSchema, type Schema } from '../model/schema.js';
import { repair } from '../schema/repair.js';
import { advertised, assertSchema, toJsonSchema } from '../schema/to-json-schema.js';

/** By key: a digest of each question put to the client so far, and its answer once there is one. */
export type Transcript = Record<string, { readonly question: string; readonly answer?: unknown }>;

type Reader<T> = (answer: unknown) => Promise<{ value: T } | undefined> | { value: T } | undefined;
type Form = Parameters<typeof inputRequired.elicit>[0]['requestedSchema'];

const CONFIRMATION: Form = {
  type: 'object',
  properties: { confirm: { type: 'boolean', title: 'Yes, go ahead' } },
  required: ['confirm'],
};

/** Ends a run that has asked something the client has not answered yet. */
class Unanswered extends Error {
  override message = 'The client has not answered yet. The run ends here and starts again with the answer.';
}

/** The questions of one run, answered from the earlier rounds where possible. */
export class Questions implements Pick<Context, 'confirm' | 'elicit' | 'sample' | 'roots'> {
  readonly unanswered = new Map<string, InputRequest>();
  private readonly transcript = new Map<string, Transcript[string]>();
  private readonly asked: Promise<unknown>[] = [];

  constructor(private readonly earlier: Transcript = {}) {}

  confirm: Context['confirm'] = (message, options) =>
    this.ask(inputRequired.elicit({ message, requestedSchema: CONFIRMATION }), options, (answer) =>
      readForm(answer, false, ({ confirm }) =>
        typeof confirm === 'boolean' ? { value: confirm } : undefined,
      ),
    );

  elicit = <S extends Schema>(
    message: string,
    schema: S,
    options?: QuestionOptions,
  ): Promise<Infer<S> | undefined> => {
    assertSchema(schema);
    const json = toJsonSchema(schema, 'input');
    const requestedSchema = (isJsonSchema(schema) ? json : flatForm(advertised(json))) as Form;
    return this.ask(inputRequired.elicit({ message, requestedSchema }), options, (answer) =>
      readForm<Infer<S> | undefined>(answer, undefined, (content) =>
        check(schema, repair(content, json, 2).value),
      ),
    );
  };

  sample: Context['sample'] = (request, options) =>
    this.ask(inputRequired.createMessage(request), options, (answer) =>
      isSpecType.CreateMessageResultWithTools(answer) ? { value: answer as never } : undefined,
    );

  roots: Context['roots'] = (options) =>
    this.ask(inputRequired.listRoots(), options, (answer) =>
      isSpecType.ListRootsResult(answer) ? { value: answer.roots } : undefined,
    );

  /** Waits until every answer has been judged, and gives what the next round needs to know. */
  async settle(): Promise<Transcript> {
    await Promise.allSettled(this.asked);
    return Object.fromEntries(this.transcript);
  }

  private ask<T>(request: InputRequest, options: QuestionOptions | undefined, read: Reader<T>): Promise<T> {
    const wanted = options?.key ?? `question_${this.asked.length + 1}`;
    // A key used twice, as in a loop, must not let one answer stand for both questions.
    const key = this.transcript.has(wanted) ? `${wanted}_${this.asked.length + 1}` : wanted;
    const question = digest(request);
    this.transcript.set(key, { question });
    const outcome = (async () => {
      const { answer, question: answered } = this.earlier[key] ?? {};
      const accepted = answered === question && answer !== undefined ? await read(answer) : undefined;
      if (accepted) {
        this.transcript.set(key, { question, answer });
        return accepted.value;
      }
      this.unanswered.set(key, request);
      throw new Unanswered();
    })();
    // Of several questions started together, only the first to reject may ever be awaited.
    this.asked.push(outcome.catch(() => {}));
    return outcome;
  }
}

/** The same for equal values, in whatever order their keys came. */
export function digest(value: unknown): string {
  const sorted = (_: string, node: unknown) =>
    isObject(node) ? Object.fromEntries(Object.entries(node).sort(([a], [b]) => (a < b ? -1 : 1))) : node;
  return createHash('sha256').update(JSON.stringify(value, sorted)).digest('base64url');
}

function readForm<T>(
  answer: unknown,
  refusal: T,
  read: (content: JsonObject) => ReturnType<Reader<T>>,
): ReturnType<Reader<T>> {
  const view = inputResponse({ answer }, 'answer');
  if (view.kind !== 'elicit') return undefined;
  return view.action === 'accept' ? read(view.content ?? {}) : { value: refusal };
}

async function check<S extends Schema>(
  schema: S,
  content: unknown,
): Promise<{ value: Infer<S> } | undefined> {
  if (!isJsonSchema(schema)) {
    const { success, data } = await schema.safeParseAsync(content);
    return success ? { value: data as Infer<S> } : undefined;
  }
  // The SDK's shared validator keeps every schema for good, and a form may be made anew in each run.
  const { valid } = new AjvJsonSchemaValidator().getValidator(schema.json as JsonSchemaType)(content);
  return valid ? { value: content as Infer<S> } : undefined;
}

// A form has few keywords. The others, such as `pattern`, are still checked on the answer.
function flatForm({ properties, required }: JsonObject): JsonObject {
  if (!isObject(properties)) throw new TypeError('ctx.elicit() takes an object schema.');
  const fields = Object.entries(properties).map(([name, schema]) => {
    const { pattern: _, format, ...field } = schema as JsonObject;
    if (!isSpecType.PrimitiveSchemaDefinition(field)) {
      throw new TypeError(
        `ctx.elicit() takes a flat schema: make "${name}" a string, number, boolean or enum.`,
      );
    }
    return [
      name,
      isSpecType.StringSchema({ type: 'string', format }) && format ? { ...field, format } : field,
    ];
  });
  return {
    type: 'object',
    properties: Object.fromEntries(fields),
    ...(Array.isArray(required) && { required }),
  };
}
