// The fields of an object, and the items of a list.
import { Plus } from 'lucide-preact';
import type { VNode } from 'preact';
import { useContext, useRef, useState } from 'preact/hooks';
import { Button } from '../../../components/index.js';
import { FormContext, type Place } from './context.js';
import { startValue } from './filling.js';
import { type Items, type Members, pathTo, withMember } from './value.js';

const FIELDS_AT_A_TIME = 30;

export function ObjectFields({ path, depth, shape, value, isSecret, onChange }: Place<Members>): VNode {
  const { shapes, problems, Field } = useContext(FormContext);
  const [count, setCount] = useState(FIELDS_AT_A_TIME);
  const all = shapes.propertiesOf(shape);
  const shown = all.filter(
    ({ name }, index) => index < count || value.has(name) || problems.has(pathTo(path, name)),
  );
  // Such as the body of an API's request, which is seldom left out.
  const objects = depth === 0 ? shown.filter(({ schema }) => shapes.of(schema).kind === 'object') : [];
  const opened = objects.length === 1 ? objects[0]?.name : undefined;
  return (
    <div class="tools-fields">
      {shown.map(({ name, schema, isRequired }) => (
        <Field
          key={name}
          {...{ name, depth, isRequired, isSecret }}
          isOpen={name === opened}
          path={pathTo(path, name)}
          shape={shapes.of(schema)}
          value={value.get(name)}
          onChange={(member) => onChange(withMember(value, name, member))}
        />
      ))}
      {shown.length < all.length && (
        <Button small onClick={() => setCount(count + FIELDS_AT_A_TIME)}>
          Show more fields ({all.length - shown.length} left)
        </Button>
      )}
    </div>
  );
}

export function ListItems({
  path,
  depth,
  shape,
  value: items = [],
  isSecret,
  onChange,
}: Place<Items | undefined>): VNode {
  const { shapes, Field } = useContext(FormContext);
  const box = useRef<HTMLDivElement>(null);
  // Items are known by their positions, so after a removal each must forget how it was shown.
  const [removals, setRemovals] = useState(0);
  const item = shapes.itemOf(shape);
  const add = () => {
    onChange([...items, startValue(shapes, item)]);
    requestAnimationFrame(() =>
      box.current?.children[items.length]?.querySelector<HTMLElement>('[aria-required]')?.focus(),
    );
  };
  const remove = (index: number) => {
    onChange(items.toSpliced(index, 1));
    setRemovals(removals + 1);
    box.current?.querySelector<HTMLElement>(':scope > button')?.focus();
  };
  return (
    <div ref={box} class="tools-fields" data-empty={items.length === 0 || undefined}>
      {items.map((value, index) => (
        <Field
          key={`${removals}:${index}`}
          {...{ depth, value, isSecret }}
          name={`Item ${index + 1}`}
          path={pathTo(path, index)}
          shape={item}
          onChange={(next) => onChange(items.with(index, next))}
          onRemove={() => remove(index)}
        />
      ))}
      <Button key="add" small icon={Plus} data-first onClick={add}>
        Add item
      </Button>
    </div>
  );
}
