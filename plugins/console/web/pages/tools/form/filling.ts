// How a value goes into a field: what a new one starts as, and whether a field can show one.
import type { Shape, Shapes } from './shape.js';
import {
  isItems,
  isMembers,
  jsonIn,
  type Members,
  Problem,
  Raw,
  sizeOf,
  stringify,
  type Value,
} from './value.js';

/** The fields that one new value may open, as required objects can nest without end. */
const MAX_OPENED = 200;
/** A larger value stays in the JSON editor. */
const MAX_SHOWN_VALUES = 300;

/**
 * What a field holds once it is added or if it is required. A text, a number or a choice is left for the person to
 * give, so a default is never sent for them.
 */
export function startValue(shapes: Shapes, outer: Shape): Value | undefined {
  let left = MAX_OPENED;
  const start = (shape: Shape, above: readonly unknown[]): Value | undefined => {
    if (shape.kind === 'boolean')
      return shape.keywords.has('default') && above.length > 0 ? undefined : false;
    if (shape.kind === 'list') return [];
    if (shape.kind === 'choice') return shape.choices.length === 1 ? shape.choices[0] : undefined;
    if (shape.kind !== 'object') return undefined;
    const identity = shape.keywords.get('properties');
    const properties = shapes.propertiesOf(shape);
    if (above.length > 0 && (left < properties.length || above.includes(identity))) return undefined;
    left -= properties.length;
    const members = new Map<string, Value>();
    for (const { name, schema, isRequired } of properties.slice(0, MAX_OPENED)) {
      const value = isRequired ? start(shapes.of(schema), [...above, identity]) : undefined;
      if (value !== undefined) members.set(name, value);
    }
    return members;
  };
  return start(outer, []);
}

/** Whether the field's own control can show the value. Any other is shown as JSON, so that nothing is sent unseen. */
export function fits(shape: Shape, value: Value | undefined): boolean {
  if (value === undefined) return shape.kind !== 'json';
  switch (shape.kind) {
    case 'text':
      return typeof value === 'string';
    case 'number':
      return value instanceof Raw && value.kind === 'number';
    case 'boolean':
      return typeof value === 'boolean';
    case 'choice':
      return indexOfChoice(shape, value) >= 0;
    case 'list':
      return isItems(value);
    case 'object':
      return isMembers(value) && hasOnlyKnownKeys(shape, value);
    case 'union':
      return shape.variants.some((variant) => fits(variant, value));
    default:
      return false;
  }
}

function hasOnlyKnownKeys({ keywords }: Shape, value: Members): boolean {
  const properties = keywords.get('properties');
  return [...value.keys()].every((key) => isMembers(properties) && properties.has(key));
}

export function indexOfChoice({ choices }: Shape, value: Value | undefined): number {
  return choices.findIndex(
    (choice) =>
      choice === value ||
      (choice instanceof Raw &&
        value instanceof Raw &&
        value.kind === 'number' &&
        choice.text === value.text),
  );
}

/** The alternative to show: the picked one, or else the value's own, going by a constant such as `type: "circle"`. */
export function variantFor(shapes: Shapes, union: Shape, value: Value | undefined, index = -1): Shape {
  const { variants } = union;
  const picked = variants[index];
  if (picked && (value === undefined || fits(picked, value))) return picked;
  const agrees = (variant: Shape) => {
    const properties = variant.keywords.get('properties');
    if (!isMembers(value) || !isMembers(properties)) return true;
    return [...value].every(([key, member]) => {
      const shape = shapes.of(properties.get(key));
      return shape.kind !== 'choice' || fits(shape, member);
    });
  };
  const fitting = variants.filter((variant) => fits(variant, value));
  return fitting.find(agrees) ?? fitting[0] ?? picked ?? variants[0] ?? union;
}

/** The value for its JSON editor. Throws a `Problem` if a part of it is not valid yet. */
export function asJson(value: Value | undefined, path: string): Raw | undefined {
  if (value === undefined) return undefined;
  return new Raw('json', value instanceof Raw ? value.text : stringify(value, true, path));
}

/** The other way. Throws a `Problem` if the form cannot show the value. */
export function forForm(shape: Shape, edited: Value | undefined, path: string): Value | undefined {
  const value = edited instanceof Raw ? jsonIn(edited, path) : edited;
  if (sizeOf(value) > MAX_SHOWN_VALUES)
    throw new Problem(path, 'This is too large for the form. It can be sent as JSON.');
  if (fits(shape, value) || (value === null && shape.isNullable)) return value;
  throw new Problem(path, 'The form has no field for some of this. It can be sent as JSON.');
}
