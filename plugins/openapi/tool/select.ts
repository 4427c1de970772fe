// Makes the `select` argument, whose description says what the answer holds.
import type { ApiDocument } from '../document/document.js';
import { type Shape, Shapes } from '../schema/shapes.js';
import { answerFields } from './answer-fields.js';
import type { Argument } from './parameters.js';

const LEAD = 'Dotted paths to keep of the answer';
const SCALARS: readonly unknown[] = ['string', 'integer', 'number'];

/** Operations that give the same answer share one argument. */
export class SelectArguments {
  private readonly shapes: Shapes;
  private readonly known = new Map<Shape, Argument>();

  constructor(document: ApiDocument) {
    this.shapes = new Shapes(document);
  }

  /** `answer` is the schema of a success, as the document writes it. */
  for(answer: unknown): Argument {
    const shape = this.shapes.of([answer]);
    const argument = this.known.get(shape) ?? {
      name: 'select',
      isRequired: false,
      schema: { type: 'array', items: { type: 'string' }, description: this.describe(shape) },
    };
    this.known.set(shape, argument);
    return argument;
  }

  private describe(shape: Shape): string {
    const fields = answerFields(shape, this.shapes);
    if (fields) return `${LEAD}, ${shape.isList ? 'a list. Each item has' : 'which has'}: ${fields}.`;
    const [type] = shape.types;
    if (shape.isList && SCALARS.includes(type)) return `${LEAD}, a list of ${type}s.`;
    return `${LEAD}, or of each item of a list, such as ["id", "user.login"].`;
  }
}
