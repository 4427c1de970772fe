// Asks a tool's questions (elicitation forms) on the terminal, one field at a time, for `call`.
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import type { ElicitResult } from '@modelcontextprotocol/client';
import { readArgumentNumber } from '../schema/numbers.js';
import { escapeControls, isGarbled } from './terminal.js';

type Value = NonNullable<ElicitResult['content']>[string];

interface Choices {
  readonly enum?: readonly string[];
  readonly oneOf?: readonly { readonly const: string }[];
  readonly anyOf?: readonly { readonly const: string }[];
}

interface Field extends Choices {
  readonly type: string;
  readonly title?: string;
  readonly description?: string;
  readonly default?: Value;
  readonly items?: Choices;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly minLength?: number;
  readonly maxLength?: number;
}

interface Form {
  readonly message: string;
  readonly requestedSchema: {
    readonly properties: Readonly<Record<string, Field>>;
    readonly required?: readonly string[];
  };
}

const YES = /^(y|yes|true)$/i;
const NO = /^(n|no|false)$/i;

export class FormPrompter {
  private lines: AsyncIterator<string, undefined> | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly answered = new Set<string>();

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
  ) {}

  /** Concurrent questions are asked one after another. The end of input cancels. */
  ask(form: Form): Promise<ElicitResult> {
    // The host repeats a question whose answer failed its schema, and does not say why.
    const isRepeat = this.answered.has(keyOf(form));
    const answer = this.queue.then(() => {
      if (isRepeat) this.output.write('This question came again, so the answer probably did not fit.\n');
      return this.fill(form);
    });
    this.queue = answer;
    return answer;
  }

  private async fill(form: Form): Promise<ElicitResult> {
    const { message } = form;
    const { properties, required } = form.requestedSchema;
    const fields = Object.entries(properties);
    if (fields.length <= 1 && fields.every(([name, { type }]) => name === 'confirm' && type === 'boolean')) {
      if (!YES.test((await this.read(`${message} [y/N] `)) ?? '')) return { action: 'decline' };
      return { action: 'accept', content: properties.confirm ? { confirm: true } : {} };
    }

    this.output.write(`${escapeControls(message)} (Ctrl-D declines)\n`);
    const content: Record<string, Value> = {};
    for (const [name, field] of fields) {
      const isOptional = !required?.includes(name);
      while (!Object.hasOwn(content, name)) {
        const line = await this.read(promptFor(name, field, isOptional));
        if (line === undefined) return { action: 'cancel' };
        if (isGarbled(line)) {
          this.output.write('  That is not UTF-8 text. Set the terminal to UTF-8.\n');
          continue;
        }
        const value = line === '' ? field.default : parse(line, field);
        if (value !== undefined) content[name] = value;
        else if (line === '' && isOptional) break;
        else this.output.write(`  Enter ${expected(field)}.\n`);
      }
    }
    this.answered.add(keyOf(form));
    return { action: 'accept', content };
  }

  private async read(prompt: string): Promise<string | undefined> {
    this.output.write(escapeControls(prompt));
    // The terminal does the line editing, so Ctrl-C still raises SIGINT.
    this.lines ??= createInterface({ input: this.input, terminal: false })[Symbol.asyncIterator]();
    const { value } = await this.lines.next();
    if (value === undefined) this.output.write('\n');
    return value?.trim();
  }
}

function keyOf({ message, requestedSchema }: Form): string {
  return JSON.stringify([message, requestedSchema]);
}

function promptFor(name: string, field: Field, isOptional: boolean): string {
  const fallback = field.default === undefined ? isOptional && 'optional' : `default: ${field.default}`;
  const hints = [field.description, expected(field), fallback].filter(Boolean);
  return `  ${field.title ?? name} (${hints.join('; ')}): `;
}

function expected(field: Field): string {
  const choices = choicesOf(field.items ?? field)?.join(', ');
  if (choices) return field.items ? `any of ${choices}, with commas between` : `one of ${choices}`;
  if (field.type === 'boolean') return 'y or n';
  const number = { integer: 'a whole number', number: 'a number' }[field.type];
  const range = number ? rangeOf(field.minimum, field.maximum) : rangeOf(field.minLength, field.maxLength);
  if (number) return range ? `${number}, ${range}` : number;
  return range ? `text, ${range} characters` : 'text';
}

function rangeOf(min = -Infinity, max = Infinity): string | undefined {
  // zod gives every integer the safe range, which is not worth showing.
  const hasMax = max < Number.MAX_SAFE_INTEGER;
  if (min > Number.MIN_SAFE_INTEGER) return hasMax ? `${min} to ${max}` : `at least ${min}`;
  return hasMax ? `at most ${max}` : undefined;
}

function isWithin(value: number, min = -Infinity, max = Infinity): boolean {
  return value >= min && value <= max;
}

function parse(line: string, field: Field): Value | undefined {
  const isAllowed = (text: string) => choicesOf(field.items ?? field)?.includes(text) ?? true;
  switch (field.type) {
    case 'boolean':
      return YES.test(line) || (NO.test(line) ? false : undefined);
    case 'integer':
    case 'number': {
      const number = readArgumentNumber(line);
      const isOfType = field.type === 'integer' ? Number.isSafeInteger(number) : Number.isFinite(number);
      return isOfType && isWithin(number, field.minimum, field.maximum) ? number : undefined;
    }
    case 'array': {
      const chosen = line.split(/\s*,\s*/);
      return chosen.every(isAllowed) ? chosen : undefined;
    }
    default:
      return isAllowed(line) && isWithin([...line].length, field.minLength, field.maxLength)
        ? line
        : undefined;
  }
}

function choicesOf(choices: Choices): readonly string[] | undefined {
  return choices.enum ?? (choices.oneOf ?? choices.anyOf)?.map((choice) => choice.const);
}
