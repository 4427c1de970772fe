/** Valid or tolerated forms of JSON Schema for which a client or a model's API refuses a tool. */
export const UNPORTABLE = {
  root: {
    fault: 'is not of type "object"',
    fix: 'Use { "type": "object", "properties": { … } }, also for a tool without parameters.',
  },
  rootUnion: {
    fault: 'has anyOf, oneOf or allOf at its root',
    fix: 'Use one object with the fields of every branch, make those optional that only some need, and say in their descriptions which go together.',
  },
  ref: {
    fault: 'uses $ref',
    fix: 'Write the schema out in place. If it is recursive, stop at a fixed depth or take a free-form object.',
  },
  tuple: {
    fault: 'is a tuple',
    fix: 'Use an object with a named field for each position, or an array with one "items" schema.',
  },
  noItems: {
    fault: 'is an array without "items"',
    fix: 'Say what the array holds, such as z.array(z.string()) or "items": { "type": "string" }.',
  },
  noType: {
    fault: 'has no type',
    fix: 'Give it a type, or a union of types. For free-form data use z.looseObject({}) or { "type": "object" }.',
  },
  untypedEnum: {
    fault: 'has an enum with no type',
    fix: 'Add the type of its values, as in "type": "string".',
  },
  noItemType: {
    fault: 'has items with no type',
    fix: 'Give the items a type, or a union of types. For free-form data use z.looseObject({}) or { "type": "object" }.',
  },
  lookaround: {
    fault: 'has a pattern with a lookahead or lookbehind',
    fix: 'Check that in the handler, or in .refine(), and keep a simpler pattern or only a format. z.email() and z.hostname() emit such patterns.',
  },
  backreference: {
    fault: 'has a pattern with a backreference',
    fix: 'Check that in the handler, or in .refine(), and keep a simpler pattern.',
  },
  unicodeClass: {
    fault: 'has a pattern with a \\p{…} class',
    fix: 'List the characters or their ranges, or check that in the handler.',
  },
  examples: {
    fault: 'has "examples" that is not a list',
    fix: 'Put the value in a list, as in "examples": ["abc"].',
  },
  oldDialect: {
    fault: 'is of draft 4 or older',
    fix: 'Write it in JSON Schema 2020-12, and leave "$schema" out.',
  },
  olderOutput: {
    fault: 'names a dialect before 2020-12',
    fix: 'Write it in JSON Schema 2020-12, and leave "$schema" out.',
  },
  oddEnum: {
    fault: 'has an enum that is empty or repeats a value',
    fix: 'List one or more values, each once.',
  },
  emptyInEnum: {
    fault: 'has an empty string in its enum',
    fix: 'Make the parameter optional instead, or give that choice a name.',
  },
  numericEnum: {
    fault: 'has an enum of values that are not strings',
    fix: 'Use strings, or a range with "minimum" and "maximum", and name the values in the description.',
  },
  undeclared: {
    fault: 'requires a property that it does not declare',
    fix: 'Add that property to "properties", or take it out of "required".',
  },
} as const;

export type Construct = keyof typeof UNPORTABLE;
