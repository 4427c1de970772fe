import { COMBINATORS, formsOf, hasType, isSchema, type Schema } from '../../schema/forms.js';
import { type Visit, walk } from '../../schema/walk.js';
import type { Profile } from '../profile.js';
import type { Problem, Rule } from '../rule.js';
import { quote } from '../text/quote.js';

const FAULTS = {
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
  noItemType: {
    fault: 'has items with no type',
    fix: 'Give the items a type, or a union of types. For free-form data use z.looseObject({}) or { "type": "object" }.',
  },
};

type Fault = keyof typeof FAULTS;

/** Only the input schema is checked: it is what a client hands to a model's API. */
export const portableSchema: Rule = {
  id: 'portable-schema',
  *check({ tools }) {
    for (const tool of tools) yield* problemsOf(tool);
  },
};

function problemsOf(tool: Profile): Iterable<Problem> {
  const root = isSchema(tool.subject.inputSchema) ? tool.subject.inputSchema : {};
  // Keyed by message, since the branches of a union often repeat a fault.
  const problems = new Map<string, Problem>();
  for (const visit of walk(root)) {
    const key = faultOf(visit, root);
    if (!key) continue;
    const { at } = visit;
    const { fault, fix } = FAULTS[key];
    const message = `${at ? `Parameter ${quote(at.path)}` : 'The input schema'} ${fault}, which some clients refuse.`;
    problems.set(message, { on: tool, at, message, fix });
  }
  return problems.values();
}

function faultOf({ schema, role }: Visit, root: Schema): Fault | undefined {
  if (isSchema(schema)) {
    if (role === 'root' && COMBINATORS.some((keyword) => keyword in schema)) return 'rootUnion';
    if ('$ref' in schema) return 'ref';
    if (role === 'root') return schema.type === 'object' ? undefined : 'root';
    if ('prefixItems' in schema || Array.isArray(schema.items)) return 'tuple';
    if (hasType(schema, 'array') && !formsOf(schema, root).some((form) => 'items' in form)) return 'noItems';
  }
  if ((role !== 'property' && role !== 'item') || schema === false || isTyped(schema, root)) return undefined;
  return role === 'item' ? 'noItemType' : 'noType';
}

function isTyped(schema: unknown, root: Schema): boolean {
  if (isSchema(schema) && schema.type) return true;
  // The null branch of a nullable says nothing of the other.
  return formsOf(schema, root).some(
    (form) => (form.type && form.type !== 'null') || 'enum' in form || 'const' in form || '$ref' in form,
  );
}
