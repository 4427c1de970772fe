// Answers a tool's questions in a test, from the `answers` given to `host.call`.
import type {
  ClientCapabilities,
  CreateMessageResult,
  ElicitResult,
  Root,
} from '@modelcontextprotocol/client';
import type { InputRequest } from '../model/mcp.js';

/**
 * One answer. To `confirm`: `true` or `false`. To `elicit`: the form's values, or `false` to decline.
 * To `sample`: the model's text, or a whole result. To `roots`: the list. An `{ action }` object is sent as it is.
 */
export type Answer = boolean | string | readonly Root[] | Record<string, unknown>;

/** The capabilities of a client that can answer every kind of question. */
export const ASKABLE: ClientCapabilities = { elicitation: { form: {} }, sampling: {}, roots: {} };

export class Script {
  /** The text of each question that was asked. */
  readonly asked: string[] = [];
  /** Set at the first question that had no answer. It continues a sentence that starts with the tool's name. */
  failure: string | undefined;
  private readonly answers: Answer[];

  constructor(answers: readonly Answer[]) {
    this.answers = [...answers];
  }

  answer(question: InputRequest): ElicitResult | CreateMessageResult | { roots: Root[] } {
    if (question.method === 'elicitation/create') return toElicitResult(this.next(question.params.message));
    if (question.method === 'roots/list') return { roots: this.next('roots') as Root[] };
    const answer = this.next(JSON.stringify(question.params.messages));
    if (typeof answer !== 'string') return answer as CreateMessageResult;
    return { role: 'assistant', model: 'script', content: { type: 'text', text: answer } };
  }

  private next(question: string): Answer {
    const isRepeat = this.asked.at(-1) === question;
    this.asked.push(question);
    const answer = this.answers.shift();
    if (answer !== undefined) return answer;
    this.failure ??= isRepeat
      ? `asked "${question}" again until \`answers\` ran out. The answer probably did not fit its schema.`
      : `asked "${question}", but \`answers\` had none left.`;
    throw new Error('The script has no answer left.');
  }
}

function toElicitResult(answer: Answer): ElicitResult {
  if (answer === true) return { action: 'accept', content: { confirm: true } };
  if (answer === false) return { action: 'decline' };
  const isWhole =
    typeof answer === 'object' &&
    'action' in answer &&
    ['accept', 'decline', 'cancel'].includes(String(answer.action));
  return (isWhole ? answer : { action: 'accept', content: answer }) as ElicitResult;
}
