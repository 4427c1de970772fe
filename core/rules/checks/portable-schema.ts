import { isObject, type JsonObject, listOf } from '../../model/json.js';
import { COMBINATORS, formsOf, hasType, resolve } from '../../schema/forms.js';
import { dialectOf } from '../../schema/keywords.js';
import type { Place, Visit } from '../../schema/walk.js';
import type { Profile } from '../profile.js';
import type { Problem, Rule } from '../rule.js';
import { nameOf, parameterOf, patternsOf, type Subschema } from '../subschemas.js';
import { quote } from '../text/quote.js';
import { FORMS, type Form } from '../unportable.js';

interface Use {
  readonly form: Form;
  /** The start of a sentence about where it is. */
  readonly name: string;
  readonly at: Place | undefined;
  readonly isOutput?: boolean;
}

export const portableSchema: Rule = {
  id: 'portable-schema',
  *checkTool(tool) {
    const groups = new Map<string, Use[]>();
    for (const use of usesIn(tool)) {
      // The standard asks for a finding on each parameter. The branches of a union often repeat a form.
      const place = use.isOutput ? 'output' : tool.preset === 'standard' ? use.name : 'input';
      const uses = groups.get(`${use.form} ${place}`) ?? [];
      uses.push(use);
      groups.set(`${use.form} ${place}`, uses);
    }
    for (const [first, ...rest] of groups.values()) if (first) yield toProblem(first, rest);
  },
};

function toProblem(first: Use, rest: readonly Use[]): Problem {
  const { form, name, at } = first;
  const { fault, fix } = FORMS[form];
  const others = new Set([name, ...rest.map((use) => use.name)]).size - 1;
  return {
    at,
    params: [...new Set([first, ...rest].flatMap((use) => use.at?.path ?? []))],
    defect: defectOf(first),
    message: `${name} ${fault}, which some clients refuse.${others > 0 ? ` The same holds in ${others} more.` : ''}`,
    fix,
  };
}

/** The forms that `valid-schema` may report too. */
function defectOf({ form, at }: Use): string | undefined {
  if (form === 'tuple') return `input items of ${at?.path}`;
  return form === 'root' || form === 'rootUnion' ? 'input root' : undefined;
}

function* usesIn(tool: Profile): Iterable<Use> {
  const root = tool.subject.inputSchema;
  if (!isObject(root)) yield { form: 'root', name: 'The input schema', at: undefined };
  for (const visit of tool.visits) {
    const form = shapeOf(visit, root ?? {});
    const { at } = visit;
    // Clients that mend schemas write references out first, and many a generator emits them.
    if (form === 'ref' && tool.preset === 'essential') continue;
    if (form) yield { form, at, name: at ? `Parameter ${quote(at.path)}` : 'The input schema' };
  }
  for (const subschema of tool.subschemas) {
    for (const form of keywordFormsOf(subschema)) {
      // Every server on the 1.x SDK names draft 7.
      if (form === 'olderOutput' && tool.preset === 'essential') continue;
      yield {
        form,
        name: nameOf(subschema),
        at: parameterOf(subschema),
        isOutput: subschema.side === 'output',
      };
    }
  }
}

/** These matter in the input alone, which a model must write. */
function shapeOf({ schema, role }: Visit, root: JsonObject): Form | undefined {
  if (isObject(schema)) {
    if (role === 'root' && COMBINATORS.some((keyword) => keyword in schema)) return 'rootUnion';
    if (role === 'root' && schema.type !== 'object') return 'root';
    // One that leads nowhere is `valid-schema`'s to report.
    if ('$ref' in schema) return isDangling(schema.$ref, root) ? undefined : 'ref';
    if ('prefixItems' in schema || Array.isArray(schema.items)) return 'tuple';
    if (
      hasType(schema, 'array') &&
      !('items' in schema) &&
      !formsOf(schema, root).some((form) => 'items' in form)
    ) {
      return 'noItems';
    }
  }
  if ((role !== 'property' && role !== 'item') || schema === false || isTyped(schema, root)) return undefined;
  if (formsOf(schema, root).some((form) => 'enum' in form))
    return isPlainEnum(schema, root) ? 'untypedEnum' : undefined;
  return role === 'item' ? 'noItemType' : 'noType';
}

/** Any other enum is reported for its values. */
function isPlainEnum(schema: unknown, root: JsonObject): boolean {
  const values = formsOf(schema, root).flatMap((form) => listOf(form.enum));
  return values.length > 0 && values.every((value) => value === null || (value && typeof value === 'string'));
}

function isDangling(ref: unknown, root: JsonObject): boolean {
  return typeof ref === 'string' && ref.startsWith('#/') && resolve(ref, root) === undefined;
}

function isTyped(schema: unknown, root: JsonObject): boolean {
  if (isObject(schema) && schema.type) return true;
  // The null branch of a nullable says nothing of the other.
  return formsOf(schema, root).some(
    (form) => (form.type && form.type !== 'null') || 'const' in form || '$ref' in form,
  );
}

function keywordFormsOf({ schema, root, side }: Subschema): Form[] {
  const forms: Form[] = [];
  for (const pattern of patternsOf(schema)) {
    const escapes = pattern.match(/\\./g)?.join('') ?? '';
    if (/\(\?<?[=!]/.test(pattern.replace(/\\./g, '').replace(/\[[^[\]]*\]/g, ''))) forms.push('lookaround');
    else if (/[1-9k]/.test(escapes)) forms.push('backreference');
    else if (/p/i.test(escapes)) forms.push('unicodeClass');
  }
  if (schema.examples !== undefined && !Array.isArray(schema.examples)) forms.push('examples');
  const dialect = schema === root ? dialectOf(root) : 2020;
  if (dialect === 4) forms.push('oldDialect');
  else if (dialect < 2020 && side === 'output') forms.push('olderOutput');
  if (Array.isArray(schema.enum)) {
    const values = schema.enum;
    if (values.length === 0 || new Set(values).size < values.length) forms.push('oddEnum');
    else if (side === 'input' && values.includes('')) forms.push('emptyInEnum');
    else if (side === 'input' && values.some((value) => value !== null && typeof value !== 'string'))
      forms.push('numericEnum');
  }
  if (side === 'input' && requiresUndeclared(schema)) forms.push('undeclared');
  return forms;
}

function requiresUndeclared(schema: JsonObject): boolean {
  const { type, properties, required } = schema;
  if (type !== 'object' || !isObject(properties) || 'allOf' in schema || '$ref' in schema) return false;
  return listOf(required).some((name) => typeof name === 'string' && !Object.hasOwn(properties, name));
}
