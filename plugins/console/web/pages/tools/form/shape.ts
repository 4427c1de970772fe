// Reads a JSON Schema as the shape of a form's field, a level at a time and with a bound on each, as it may be hostile.
// It checks nothing: the server judges the arguments, so no `pattern` is ever run here.
import { isItems, isMembers, type Members, type Value } from './value.js';

/** The `$ref`s and branches that are followed for one field. */
const MAX_STEPS = 100;
const MAX_VARIANTS = 30;
const MAX_CHOICES = 300;
const MAX_PROPERTIES = 1000;

export interface Shape {
  /** `json` stands for whatever a form cannot show. */
  readonly kind: 'text' | 'number' | 'boolean' | 'choice' | 'list' | 'object' | 'union' | 'json';
  /** Its type in words, such as `integer`. */
  readonly type: string;
  readonly isNullable: boolean;
  /** The schema, with what its `$ref` and `allOf` add. */
  readonly keywords: Members;
  /** Of a choice. */
  readonly choices: readonly Value[];
  /** Of a union, or of a choice that was written as one. None is a union itself. */
  readonly variants: readonly Shape[];
}

export interface Property {
  readonly name: string;
  readonly schema: Value;
  readonly isRequired: boolean;
}

const NONE: Members = new Map();
const membersOf = (value: Value | undefined): Members => (isMembers(value) ? value : NONE);
const listOf = (value: Value | undefined): readonly Value[] => (isItems(value) ? (value as Value[]) : []);

/** The keywords that are kept when schemas are merged, so that a merge takes a fixed time. */
const KEYWORDS =
  `type enum const anyOf oneOf nullable properties required additionalProperties items prefixItems title
  description default examples deprecated format writeOnly contentMediaType pattern minimum maximum exclusiveMinimum
  exclusiveMaximum minLength maxLength minItems maxItems`.split(/\s+/);

export class Shapes {
  private readonly known = new WeakMap<Members, Shape>();
  private readonly properties = new WeakMap<Shape, readonly Property[]>();
  private readonly secretNames: ReadonlySet<string>;
  private steps = 0;
  /** The properties that may still be copied for `allOf`, in the whole schema. */
  private copies = 200_000;

  constructor(
    readonly root: Value,
    secretNames: readonly string[] = [],
  ) {
    this.secretNames = new Set(secretNames);
  }

  of(schema: Value | undefined): Shape {
    const node = membersOf(schema);
    this.steps = MAX_STEPS;
    const shape = this.known.get(node) ?? this.read(this.flatten(node));
    this.known.set(node, shape);
    return shape;
  }

  /** The required ones come first. */
  propertiesOf(shape: Shape): readonly Property[] {
    const known = this.properties.get(shape);
    if (known || shape.kind !== 'object') return known ?? [];
    const required = new Set(listOf(shape.keywords.get('required')).slice(0, MAX_PROPERTIES));
    const all = [...membersOf(shape.keywords.get('properties'))]
      .map(([name, schema]) => ({ name, schema, isRequired: required.has(name) }))
      .sort((a, b) => Number(b.isRequired) - Number(a.isRequired));
    this.properties.set(shape, all);
    return all;
  }

  itemOf(list: Shape): Shape {
    return this.of(list.keywords.get('items'));
  }

  isSecret(name: string, { keywords }: Shape): boolean {
    return (
      keywords.get('writeOnly') === true ||
      keywords.get('format') === 'password' ||
      this.secretNames.has(name)
    );
  }

  /** `undefined` if a `$ref` leads nowhere, or the steps run out. */
  private flatten(schema: Value | undefined): Members | undefined {
    if (schema === undefined || --this.steps < 0) return undefined;
    const node = membersOf(schema);
    const ref = node.get('$ref');
    let merged = NONE;
    for (const part of [
      ...(ref ? [this.target(ref)] : []),
      ...listOf(node.get('allOf')).slice(0, MAX_STEPS),
    ]) {
      const flat = this.flatten(part);
      const next = flat && this.merge(merged, flat);
      if (!next) return undefined;
      merged = next;
    }
    return this.merge(merged, node);
  }

  private target(ref: Value): Value | undefined {
    if (typeof ref !== 'string' || ref.length > 1000 || !/^#(\/|$)/.test(ref)) return undefined;
    let node: Value | undefined = this.root;
    for (const step of ref.split('/').slice(1)) {
      const key = decode(step).replaceAll('~1', '/').replaceAll('~0', '~');
      node = isItems(node) ? node[Number(key)] : membersOf(node).get(key);
    }
    return node;
  }

  private merge(base: Members, over: Members): Members | undefined {
    const merged = new Map(base);
    for (const keyword of KEYWORDS) {
      const [old, value] = [base.get(keyword), over.get(keyword)];
      if (value === undefined) continue;
      if (keyword === 'properties' && isMembers(old) && isMembers(value)) {
        this.copies -= old.size + value.size;
        if (this.copies < 0) return undefined;
        merged.set(keyword, new Map([...old, ...value]));
      } else if (keyword === 'required' && isItems(old) && isItems(value)) {
        this.copies -= old.length + value.length;
        if (this.copies < 0) return undefined;
        merged.set(keyword, [...old, ...value]);
      } else merged.set(keyword, value);
    }
    return merged;
  }

  private read(keywords: Members | undefined): Shape {
    if (!keywords) return plain('json', 'any', NONE);
    const leaves = this.leavesOf(keywords);
    const variants = leaves?.filter(({ type }) => type !== 'null') ?? [];
    const isNullable = keywords.get('nullable') === true || variants.length < (leaves?.length ?? 0);
    const [first] = variants;
    if (!first || (variants.length > MAX_VARIANTS && !variants.every(isChoice)))
      return plain('json', 'any', keywords);
    const own = variants.length === 1 ? new Map([...first.keywords, ...notesIn(keywords)]) : keywords;
    if (variants.length === 1) return { ...first, keywords: own, isNullable };
    const type = [...new Set(variants.map((variant) => variant.type))].join(' or ');
    const choices = variants.every(isChoice) ? variants.flatMap((variant) => variant.choices) : [];
    return choices.length > 0 && choices.length <= MAX_CHOICES
      ? { ...plain('choice', type, own), choices, variants, isNullable }
      : { ...plain('union', type, own), variants, isNullable };
  }

  /** The alternatives of a schema, with `null` as one. `undefined` if there are too many to follow. */
  private leavesOf(keywords: Members): Shape[] | undefined {
    const branches = listOf(keywords.get('anyOf') ?? keywords.get('oneOf'));
    const shared = new Map([...keywords].filter(([key]) => !/^(anyOf|oneOf|title)$/.test(key)));
    const leaves: Shape[] = [];
    for (const branch of branches) {
      const flat = this.flatten(branch);
      // A branch that only says which fields are needed, as in "id or name", changes no field.
      if (flat && [...flat.keys()].join() === 'required') return this.leavesOf(shared);
      const merged = flat && this.merge(shared, flat);
      const inner = merged && this.leavesOf(merged);
      if (!inner) return undefined;
      leaves.push(...inner);
    }
    return branches.length > 0 ? leaves : typesIn(keywords);
  }
}

function typesIn(keywords: Members): Shape[] {
  const [type, constant] = [keywords.get('type'), keywords.get('const')];
  const listed = constant === undefined ? listOf(keywords.get('enum')) : [constant];
  if (listed.length > 0 && listed.length <= MAX_CHOICES) {
    const choices = listed.filter((choice) => choice !== null);
    const name = typeof type === 'string' && type !== 'null' ? type.slice(0, 20) : 'choice';
    return [
      ...(choices.length > 0 ? [{ ...plain('choice', name, keywords), choices }] : []),
      ...(choices.length < listed.length ? [plain('json', 'null', keywords)] : []),
    ];
  }
  const implied = keywords.has('properties') ? 'object' : keywords.has('items') ? 'array' : 'any';
  const types = isItems(type) && type.length > 0 ? type.slice(0, 7) : [type ?? implied];
  return types.map((name) => {
    if (name === 'string') return plain('text', name, keywords);
    if (name === 'number' || name === 'integer') return plain('number', name, keywords);
    if (name === 'boolean') return plain(name, name, keywords);
    if (name === 'object') return plain(hasFields(keywords) ? name : 'json', name, keywords);
    const isList = isMembers(keywords.get('items')) && !keywords.has('prefixItems');
    if (name === 'array') return plain(isList ? 'list' : 'json', name, keywords);
    return plain('json', name === 'null' ? name : 'any', keywords);
  });
}

/** Not if its keys are the caller's to choose, or too many. */
function hasFields(keywords: Members): boolean {
  const [properties, others] = [keywords.get('properties'), keywords.get('additionalProperties')];
  if (!isMembers(properties)) return others === false;
  return properties.size === 0 ? !others : properties.size <= MAX_PROPERTIES;
}

function plain(kind: Shape['kind'], type: string, keywords: Members): Shape {
  return { kind, type, keywords, isNullable: false, choices: [], variants: [] };
}

function isChoice({ kind }: Shape): boolean {
  return kind === 'choice';
}

/** What a field says of itself wins over what its one alternative says. */
function notesIn(keywords: Members): [string, Value][] {
  return [...keywords].filter(([key]) => /^(title|description|default)$/.test(key));
}

function decode(step: string): string {
  try {
    return decodeURIComponent(step);
  } catch {
    return step;
  }
}
