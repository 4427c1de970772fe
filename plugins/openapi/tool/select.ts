// Makes the `select` argument, whose description says what the answer holds.
import type { ApiDocument } from '../document/document.js';
import { SCALARS, Shapes } from '../schema/shapes.js';
import { AnswerFields } from './answer-fields.js';
import type { Argument } from './parameters.js';

const LEAD = 'Dotted paths to keep of the answer';

/** Operations whose answers read the same share one argument. */
export class SelectArguments {
  private readonly shapes: Shapes;
  private readonly fields: AnswerFields;
  private readonly known = new Map<string, Argument>();

  constructor(document: ApiDocument) {
    this.shapes = new Shapes(document);
    this.fields = new AnswerFields(this.shapes);
  }

  /** `answer` is the schema of a success, as the document writes it. */
  for(answer: unknown): Argument {
    const description = this.describe(answer);
    const argument = this.known.get(description) ?? {
      name: 'select',
      isRequired: false,
      schema: { type: 'array', items: { type: 'string' }, description },
    };
    this.known.set(description, argument);
    return argument;
  }

  private describe(answer: unknown): string {
    const shape = this.shapes.of([answer]);
    const fields = this.fields.of(shape);
    if (fields) return `${LEAD}, ${shape.isList ? 'a list. Each item has' : 'which has'}: ${fields}.`;
    const [type] = shape.types;
    if (shape.isList && SCALARS.has(type)) return `${LEAD}, a list of ${type}s.`;
    return `${LEAD}, or of each item of a list, such as ["id", "user.login"].`;
  }
}
