// Reports an input or output schema that is not valid JSON Schema, or that clients cannot compile.
import { isObject, type JsonObject, preview } from '../../model/json.js';
import { COMBINATORS, resolve } from '../../schema/branches.js';
import { compiles } from '../../schema/dialect.js';
import { dialectOf, isInvalid, KEYWORDS } from '../../schema/keywords.js';
import type { Problem, Rule } from '../rule.js';
import { nameOf, parameterOf, patternsOf, type Side, type Subschema } from '../subschemas.js';
import { setOf } from '../text/phrases.js';
import { quote } from '../text/quote.js';

interface Fault {
  readonly fault: string;
  readonly fix: string;
  readonly keyword?: string;
}

/** The schemas that have an `$id` or `$anchor`, by side and name. */
type Targets = ReadonlyMap<string, JsonObject>;

/** No part of JSON Schema, but the SDK's clients compile each output schema with ajv-formats, which adds them. */
const FORMAT_LIMITS = ['formatMinimum', 'formatMaximum', 'formatExclusiveMinimum', 'formatExclusiveMaximum'];
/** Formats that ajv-formats knows but cannot compare. It ignores a limit on a format that it does not know. */
const UNORDERED = setOf(`duration uri uri-reference uri-template url email hostname ipv4 ipv6 regex uuid
  json-pointer json-pointer-uri-fragment relative-json-pointer byte int32 int64 float double`);

export const validSchema: Rule = {
  id: 'valid-schema',
  *checkTool(tool) {
    const { inputSchema, outputSchema } = tool.subject;
    yield* rootProblems(inputSchema, 'input');
    if (outputSchema !== undefined) yield* rootProblems(outputSchema, 'output');
    const targets = targetsIn(tool.subschemas);
    const cycles = cyclesIn(tool.subschemas, targets);
    for (const subschema of tool.subschemas) {
      for (const { fault, fix, keyword } of faultsOf(subschema, targets, cycles)) {
        const message = `${nameOf(subschema)} ${fault}.`;
        // A generator repeats one mistake wherever it meets the same type.
        const what = keyword === 'items' ? `items of ${subschema.field?.path}` : fault;
        yield { at: parameterOf(subschema), message, fix, defect: `${subschema.side} ${what}` };
      }
    }
  },
};

function* rootProblems(root: unknown, side: Side): Iterable<Problem> {
  const schema = isObject(root) ? root : {};
  // No model's API is given the output schema, so an intersection does no harm there.
  const union = COMBINATORS.find((keyword) => keyword in schema && (side === 'input' || keyword !== 'allOf'));
  const defect = `${side} root`;
  if (union) {
    const message = `The ${side} schema has ${union} at its root, which clients and model APIs refuse.`;
    yield {
      defect,
      message,
      fix: 'Use one object with the fields of every branch, and make those optional that only some need.',
    };
  } else if (schema.type !== 'object') {
    const message = `The ${side} schema is not of type "object", so clients refuse the whole list of tools.`;
    yield {
      defect,
      message,
      fix: 'Use { "type": "object", "properties": { … } }, also where there are no fields.',
    };
  }
}

function faultsOf(
  { schema, root, side }: Subschema,
  targets: Targets,
  cycles: ReadonlySet<JsonObject>,
): Fault[] {
  const dialect = dialectOf(root);
  const faults: Fault[] = [];
  for (const name in schema) {
    const keyword = KEYWORDS.get(name);
    const value = schema[name];
    // `rootProblems` reports the type of the root.
    if (!keyword || !isInvalid(keyword, value, dialect) || (name === 'type' && schema === root)) continue;
    faults.push({
      keyword: name,
      fault: `has "${name}": ${shown(value)}, which is not valid JSON Schema`,
      fix: `Make "${name}" ${keyword.expected}.`,
    });
  }
  const { $ref } = schema;
  if (typeof $ref === 'string' && !leadsSomewhere($ref, root, side, targets)) {
    faults.push({
      fault: `refers to ${quote($ref)}, which is not in the schema`,
      fix: 'Add that definition to the schema itself, or write it out in place of the $ref.',
    });
  }
  if (cycles.has(schema)) {
    faults.push({
      fault: `refers to ${quote(String($ref))}, which leads back to it through nothing but $ref`,
      fix: 'Write the schema out in place of the $ref. A schema may refer to itself only from a property or an item.',
    });
  }
  if (side === 'output') faults.push(...formatLimitFaults(schema));
  for (const pattern of patternsOf(schema).filter((source) => !compiles(source))) {
    faults.push({
      fault: `has the pattern ${quote(pattern)}, which clients cannot compile`,
      fix: 'Make it valid under JavaScript\'s "u" flag: escape only syntax characters, and put a plain "-" last in its class.',
    });
  }
  return faults;
}

function formatLimitFaults(schema: JsonObject): Fault[] {
  const isOrdered = typeof schema.format === 'string' && !UNORDERED.has(schema.format);
  return FORMAT_LIMITS.filter(
    (name) => schema[name] !== undefined && !(isOrdered && typeof schema[name] === 'string'),
  ).map((name) => ({
    fault: `has "${name}": ${shown(schema[name])}, which clients cannot compile`,
    fix: `Remove "${name}", or make it a string beside a "format" of date, time or date-time.`,
  }));
}

function shown(value: unknown): string {
  const isFlat =
    typeof value !== 'object' || Object.values(value ?? {}).every((item) => typeof item !== 'object');
  return isFlat ? preview(value) : Array.isArray(value) ? '[…]' : '{…}';
}

function targetsIn(subschemas: readonly Subschema[]): Targets {
  const targets = new Map<string, JsonObject>();
  for (const { schema, side } of subschemas) {
    const { $id, $anchor = schema.$dynamicAnchor } = schema;
    if (typeof $anchor === 'string') targets.set(`${side} #${$anchor}`, schema);
    if (typeof $id === 'string') targets.set(`${side} ${lastSegment($id)}`, schema);
  }
  return targets;
}

/** One schema from each cycle of `$ref`s. Each reference is followed only once. */
function cyclesIn(subschemas: readonly Subschema[], targets: Targets): Set<JsonObject> {
  const cycles = new Set<JsonObject>();
  const reachedFrom = new Map<JsonObject, Subschema>();
  for (const start of subschemas) {
    let at: unknown = start.schema;
    while (isObject(at) && typeof at.$ref === 'string' && !reachedFrom.has(at)) {
      reachedFrom.set(at, start);
      at = resolve(at.$ref, start.root) ?? targets.get(`${start.side} ${at.$ref}`);
    }
    if (isObject(at) && reachedFrom.get(at) === start) cycles.add(at);
  }
  return cycles;
}

function leadsSomewhere(ref: string, root: JsonObject, side: Side, targets: Targets): boolean {
  const target = resolve(ref, root);
  if (isObject(target) || typeof target === 'boolean') return true;
  const [document = ''] = ref.split('#');
  // Validators carry the metaschemas.
  if (/^https?:\/\/json-schema\.org\//.test(document)) return true;
  return targets.has(`${side} ${lastSegment(document || ref)}`) && (document !== '' || !ref.includes('/'));
}

/** An `$id` may be relative to another, so only their ends are compared. */
function lastSegment(uri: string): string {
  return uri.slice(uri.lastIndexOf('/') + 1).replace(/#$/, '');
}
