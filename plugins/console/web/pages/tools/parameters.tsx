// A tool's parameters as a list for people, with the fields of its objects.
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { Text } from '../../components/index.js';
import type { Shape, Shapes } from './form/shape.js';
import { brief, cut, hintsOf, textOf, typeOf } from './form/wording.js';

const MAX_ROWS = 100;
const MAX_DEPTH = 3;
const MAX_CHOICES = 20;

interface Row {
  readonly path: string;
  readonly shape: Shape;
  readonly isRequired: boolean;
}

/** One more than `MAX_ROWS` if there are more. */
function rowsOf(shapes: Shapes): Row[] {
  const rows = new Map<string, Row>();
  let steps = 20 * MAX_ROWS;
  const visit = (shape: Shape, path: string, above: readonly unknown[]): void => {
    const identity = shape.keywords.get('properties') ?? shape;
    if (above.length > MAX_DEPTH || above.includes(identity) || steps-- < 0) return;
    for (const variant of shape.variants) visit(variant, path, above);
    if (shape.kind === 'list') visit(shapes.itemOf(shape), `${path}[]`, [...above, identity]);
    if (shape.kind !== 'object') return;
    for (const { name, schema, isRequired } of shapes.propertiesOf(shape)) {
      if (rows.size > MAX_ROWS || steps-- < 0) return;
      const row = { path: `${path && `${path}.`}${cut(name, 100)}`, shape: shapes.of(schema), isRequired };
      rows.set(row.path, joined(rows.get(row.path), row));
      visit(row.shape, row.path, [...above, identity]);
    }
  };
  visit(shapes.of(shapes.root), '', []);
  return [...rows.values()];
}

/** Alternatives may share a field, each with its own constant. */
function joined(earlier: Row | undefined, row: Row): Row {
  if (!earlier) return row;
  const choices = [...new Set([...earlier.shape.choices, ...row.shape.choices])].slice(0, MAX_CHOICES + 1);
  return { ...earlier, shape: { ...earlier.shape, choices } };
}

function notesOn(shapes: Shapes, shape: Shape): string {
  const { choices } = shape.kind === 'list' ? shapes.itemOf(shape) : shape;
  const listed =
    choices.slice(0, MAX_CHOICES).map(brief).join(', ') + (choices.length > MAX_CHOICES ? ', …' : '');
  return [...(listed ? [`one of ${listed}`] : []), ...hintsOf(shape)].join(' · ');
}

export function Parameters({ shapes }: { shapes: Shapes }): VNode {
  const rows = useMemo(() => rowsOf(shapes), [shapes]);
  if (rows.length === 0)
    return (
      <p class="muted">
        {shapes.of(shapes.root).kind === 'object' ? 'It has none.' : 'Only the listing can show them.'}
      </p>
    );
  return (
    <ul class="plain-list tools-parameters">
      {rows.slice(0, MAX_ROWS).map(({ path, shape, isRequired }) => (
        <li key={path}>
          <div class="tools-field-name">
            <Text value={path} mono />
            <span class="muted small">
              <Text value={typeOf(shapes, shape)} />
            </span>
            {isRequired && <span class="tools-required">required</span>}
          </div>
          <Text value={textOf(shape, 'description')} block />
          <div class="muted small">
            <Text value={notesOn(shapes, shape)} />
          </div>
        </li>
      ))}
      {rows.length > MAX_ROWS && <li class="muted">The listing has the rest.</li>}
    </ul>
  );
}
