// Reports JSON Schema constructs that some clients or model APIs refuse. `unportable.ts` lists them.
import { isObject, type JsonObject, listOf } from '../../model/json.js';
import { COMBINATORS, hasType, resolve, withBranches } from '../../schema/branches.js';
import { dialectOf } from '../../schema/keywords.js';
import type { Place, Visit } from '../../schema/walk.js';
import type { ParsedSubject } from '../parsed-subject.js';
import type { Problem, Rule } from '../rule.js';
import { nameOf, parameterOf, patternsOf, type Subschema } from '../subschemas.js';
import { quote } from '../text/quote.js';
import { type Construct, UNPORTABLE } from '../unportable.js';

interface Use {
  readonly construct: Construct;
  /** The subject of the message, such as `Parameter "id"`. */
  readonly name: string;
  readonly at: Place | undefined;
  readonly isOutput?: boolean;
}

export const portableSchema: Rule = {
  id: 'portable-schema',
  *checkTool(tool) {
    const groups = new Map<string, Use[]>();
    for (const use of usesIn(tool)) {
      // The standard asks for a finding on each parameter. The branches of a union often repeat a construct.
      const place = use.isOutput ? 'output' : tool.preset === 'standard' ? use.name : 'input';
      const uses = groups.get(`${use.construct} ${place}`) ?? [];
      uses.push(use);
      groups.set(`${use.construct} ${place}`, uses);
    }
    for (const [first, ...rest] of groups.values()) if (first) yield toProblem(first, rest);
  },
};

function toProblem(first: Use, rest: readonly Use[]): Problem {
  const { construct, name, at } = first;
  const { fault, fix } = UNPORTABLE[construct];
  const others = new Set([name, ...rest.map((use) => use.name)]).size - 1;
  return {
    at,
    params: [...new Set([first, ...rest].flatMap((use) => use.at?.path ?? []))],
    defect: defectOf(first),
    message: `${name} ${fault}, which some clients refuse.${others > 0 ? ` The same holds in ${others} more.` : ''}`,
    fix,
  };
}

/** The constructs that `valid-schema` may report too. */
function defectOf({ construct, at }: Use): string | undefined {
  if (construct === 'tuple') return `input items of ${at?.path}`;
  return construct === 'root' || construct === 'rootUnion' ? 'input root' : undefined;
}

function* usesIn(tool: ParsedSubject): Iterable<Use> {
  const root = tool.subject.inputSchema;
  if (!isObject(root)) yield { construct: 'root', name: 'The input schema', at: undefined };
  for (const visit of tool.visits) {
    const construct = shapeOf(visit, root ?? {});
    const { at } = visit;
    // Many generators emit `$ref`, and clients that rewrite schemas inline it, so `essential` allows it.
    if (construct === 'ref' && tool.preset === 'essential') continue;
    if (construct) yield { construct, at, name: at ? `Parameter ${quote(at.path)}` : 'The input schema' };
  }
  for (const subschema of tool.subschemas) {
    for (const construct of keywordConstructsOf(subschema)) {
      // Every server on the 1.x SDK names draft 7.
      if (construct === 'olderOutput' && tool.preset === 'essential') continue;
      yield {
        construct,
        name: nameOf(subschema),
        at: parameterOf(subschema),
        isOutput: subschema.side === 'output',
      };
    }
  }
}

/** The unportable construct in one input schema, if any. These matter only in the input, which a model must write. */
function shapeOf({ schema, role }: Visit, root: JsonObject): Construct | undefined {
  if (isObject(schema)) {
    if (role === 'root' && COMBINATORS.some((keyword) => keyword in schema)) return 'rootUnion';
    if (role === 'root' && schema.type !== 'object') return 'root';
    // One that leads nowhere is `valid-schema`'s to report.
    if ('$ref' in schema) return isDangling(schema.$ref, root) ? undefined : 'ref';
    if ('prefixItems' in schema || Array.isArray(schema.items)) return 'tuple';
    if (
      hasType(schema, 'array') &&
      !('items' in schema) &&
      !withBranches(schema, root).some((branch) => 'items' in branch)
    ) {
      return 'noItems';
    }
  }
  if ((role !== 'property' && role !== 'item') || schema === false || isTyped(schema, root)) return undefined;
  if (withBranches(schema, root).some((branch) => 'enum' in branch))
    return isPlainEnum(schema, root) ? 'untypedEnum' : undefined;
  return role === 'item' ? 'noItemType' : 'noType';
}

/** Any other enum is reported for its values. */
function isPlainEnum(schema: unknown, root: JsonObject): boolean {
  const values = withBranches(schema, root).flatMap((branch) => listOf(branch.enum));
  return values.length > 0 && values.every((value) => value === null || (value && typeof value === 'string'));
}

function isDangling(ref: unknown, root: JsonObject): boolean {
  return typeof ref === 'string' && ref.startsWith('#/') && resolve(ref, root) === undefined;
}

function isTyped(schema: unknown, root: JsonObject): boolean {
  if (isObject(schema) && schema.type) return true;
  // The null branch of a nullable says nothing of the other.
  return withBranches(schema, root).some(
    (branch) => (branch.type && branch.type !== 'null') || 'const' in branch || '$ref' in branch,
  );
}

function keywordConstructsOf({ schema, root, side }: Subschema): Construct[] {
  const constructs: Construct[] = [];
  for (const pattern of patternsOf(schema)) {
    const escapes = pattern.match(/\\./g)?.join('') ?? '';
    if (/\(\?<?[=!]/.test(pattern.replace(/\\./g, '').replace(/\[[^[\]]*\]/g, '')))
      constructs.push('lookaround');
    else if (/[1-9k]/.test(escapes)) constructs.push('backreference');
    else if (/p/i.test(escapes)) constructs.push('unicodeClass');
  }
  if (schema.examples !== undefined && !Array.isArray(schema.examples)) constructs.push('examples');
  const dialect = schema === root ? dialectOf(root) : 2020;
  if (dialect === 4) constructs.push('oldDialect');
  else if (dialect < 2020 && side === 'output') constructs.push('olderOutput');
  if (Array.isArray(schema.enum)) {
    const values = schema.enum;
    if (values.length === 0 || new Set(values).size < values.length) constructs.push('oddEnum');
    else if (side === 'input' && values.includes('')) constructs.push('emptyInEnum');
    else if (side === 'input' && values.some((value) => value !== null && typeof value !== 'string'))
      constructs.push('numericEnum');
  }
  if (side === 'input' && requiresUndeclared(schema)) constructs.push('undeclared');
  return constructs;
}

function requiresUndeclared(schema: JsonObject): boolean {
  const { type, properties, required } = schema;
  if (type !== 'object' || !isObject(properties) || 'allOf' in schema || '$ref' in schema) return false;
  return listOf(required).some((name) => typeof name === 'string' && !Object.hasOwn(properties, name));
}
