// Words a schema for `list TOOL`: each field with its type and description, and its own fields below it.
import { stringifyJson } from '../model/exact-json.js';
import { isObject, type JsonObject, listOf } from '../model/json.js';
import { resolve } from '../schema/branches.js';

/** Whatever is deeper is shown as JSON. */
const MAX_DEPTH = 12;

interface Worded {
  readonly type: string;
  /** Every other keyword as JSON, so that nothing is left out. */
  readonly keywords: readonly string[];
  readonly description?: unknown;
  readonly fields: readonly string[];
}

export function schemaLines({ $schema, $defs, definitions, ...schema }: JsonObject): string[] {
  const root = { ...schema, $defs, definitions };
  // A definition is spelled out once, which also ends a recursion.
  const firstUses = new Map<unknown, string>([[root, 'the whole']]);
  const { keywords, fields } = word(schema, '', 0);
  const lines = [...(fields.length > 0 ? fields : ['none']), ...keywords.map((one) => `(${one})`)];
  const hasReferences = lines.some((line) => line.includes('$ref'));
  const targets = hasReferences ? keywordsOf({ $defs, definitions }).map((one) => `(${one})`) : [];
  return [...lines, ...targets].map((line) => `  ${line}`.trimEnd());

  function word(given: unknown, path: string, depth: number): Worded {
    if (!isObject(given)) return { type: given === false ? 'not allowed' : '', keywords: [], fields: [] };
    if (depth > MAX_DEPTH) return { type: '', keywords: keywordsOf(given), fields: [] };
    const { $ref, ...own } = given;
    const target = resolve($ref, root);
    if (isObject(target)) {
      const firstUse = firstUses.get(target);
      if (firstUse) return word({ ...own, type: `like ${firstUse}` }, path, depth + 1);
      firstUses.set(target, path || 'the whole');
      const isDisjoint = Object.keys(own).every(
        (key) => key === 'description' || key === 'type' || !(key in target),
      );
      if (isDisjoint) return word({ ...target, ...own }, path, depth + 1);
      firstUses.delete(target);
    }
    const { type = [], description, properties, required, items, anyOf, oneOf, ...rest } = given;
    if (rest.additionalProperties === false) delete rest.additionalProperties;
    const needed = new Set(listOf(required));
    const fields = Object.entries(isObject(properties) ? properties : {}).flatMap(([name, field]) => {
      const one = word(field, path ? `${path}.${name}` : name, depth + 1);
      const facts = [one.type, needed.has(name) && 'required', ...one.keywords].filter(Boolean);
      return [`${name}  ${facts.join(', ')}`, ...indented(one.description, '    '), ...below(one.fields)];
    });
    const item = isObject(items) ? word(items, `${path}[]`, depth + 1) : undefined;
    const choices = listOf(anyOf ?? oneOf).map((one) => word(one, path, depth + 1));
    const shapes = choices.filter((one) => one.fields.length > 0);
    const ownType = [type].flat().join(' or ');
    const choiceTypes = choices.map(inline).join(' or ');
    const itemType = item && inline(item);
    // Only a field's line has a type.
    const isRoot = path === '' && shapes.length < choices.length;
    return {
      type: [
        ownType,
        itemType && `of ${itemType}`,
        choiceTypes && (ownType ? `(${choiceTypes})` : choiceTypes),
      ]
        .filter(Boolean)
        .join(' '),
      keywords: keywordsOf({
        ...rest,
        required: isObject(properties) ? undefined : required,
        items: item ? undefined : items,
        anyOf: isRoot ? anyOf : undefined,
        oneOf: isRoot || anyOf ? oneOf : undefined,
      }),
      description: description ?? [item, ...choices].find((one) => one?.description)?.description,
      fields: [
        ...fields,
        ...(item?.fields ?? []),
        ...shapes.flatMap((one, at) =>
          shapes.length > 1 ? [at ? 'or:' : 'either:', ...below(one.fields)] : one.fields,
        ),
      ],
    };
  }
}

export function indented(text: unknown, indent: string): string[] {
  const lines = typeof text === 'string' && text.trim() ? text.trim().split(/\r?\n/) : [];
  return lines.map((line) => `${indent}${line.replaceAll('\t', '  ')}`.trimEnd());
}

function below(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

function inline({ type, keywords }: Worded): string {
  return [type, keywords.length > 0 && `(${keywords.join(', ')})`].filter(Boolean).join(' ') || 'anything';
}

function keywordsOf(schema: JsonObject): string[] {
  return Object.entries(schema).flatMap(([keyword, value]) =>
    value === undefined ? [] : `${keyword}: ${stringifyJson(value)}`,
  );
}
