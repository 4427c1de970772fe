// One field of a form. An inner object shows its fields only once it has a value, so recursion ends.
import { Plus } from 'lucide-preact';
import type { VNode } from 'preact';
import { useContext, useId, useRef, useState } from 'preact/hooks';
import { Button, Text, visible } from '../../../components/index.js';
import { type FieldProps, FormContext } from './context.js';
import { Control, JsonEditor } from './controls.js';
import { asJson, fits, forForm, startValue, variantFor } from './filling.js';
import { ListItems, ObjectFields } from './groups.js';
import { isItems, isMembers, Problem, type Value } from './value.js';
import { cut, hintsOf, isLongText, nameOfVariant, textOf, typeOf } from './wording.js';

/** An object or a list that is deeper is edited as JSON. */
const MAX_DEPTH = 6;

export function SchemaField(props: FieldProps): VNode {
  const { name, path, depth, shape: outer, value, isRequired, onChange, onRemove } = props;
  const { shapes, problems } = useContext(FormContext);
  const id = useId();
  const box = useRef<HTMLDivElement>(null);
  const [own, setOwn] = useState<{ variant?: number; isJson?: boolean; isLong?: boolean; problem?: string }>(
    {},
  );

  const shape = outer.kind === 'union' ? variantFor(shapes, outer, value, own.variant) : outer;
  const isNested = shape.kind === 'object' || shape.kind === 'list';
  const isNull = value === null && outer.isNullable;
  const hasControl = shape.kind !== 'json' && !(isNested && depth > MAX_DEPTH);
  const isJson = !isNull && (own.isJson || !hasControl || !fits(shape, value));
  const isGroup = isNull || (isNested && !isJson);
  const isSecret = props.isSecret || shapes.isSecret(name, shape);
  const isText = shape.kind === 'text' && !isJson && !isNull;
  const isLong = isText && (own.isLong || isLongText(name, shape) || String(value).includes('\n'));
  const problem = own.problem ?? problems.get(path);
  const description = textOf(outer, 'description', 600) ?? textOf(outer, 'title', 200);
  const hints = hintsOf(shape).join(' · ');

  /** The button that was pressed may go away, so the focus moves to the field. */
  const act =
    (next: () => Value | undefined, changes: typeof own = {}) =>
    () => {
      try {
        onChange(next());
        setOwn({ ...own, ...changes, problem: undefined });
        requestAnimationFrame(() =>
          box.current?.querySelector<HTMLElement>('[data-first], [aria-required]')?.focus(),
        );
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        setOwn({ ...own, problem: error.message });
      }
    };
  const actions = Object.entries({
    'Multi-line': isText && !isLong && !isSecret && act(() => value, { isLong: true }),
    Empty: isText && value === undefined && act(() => ''),
    Null: outer.isNullable && !isNull && act(() => null),
    'As JSON': isNested && !isJson && !isNull && act(() => asJson(value, path), { isJson: true }),
    'As form': isJson && hasControl && act(() => forForm(outer, value, path), { isJson: false }),
    Unset: value !== undefined && (!onRemove || isNull) && act(() => undefined),
    Remove: onRemove,
  });
  const attributes = {
    id,
    'aria-required': Boolean(isRequired),
    'aria-invalid': problem ? true : undefined,
    'aria-describedby': `${id}-note`,
  };
  const edit = (next: Value | undefined) => {
    setOwn({ ...own, isJson, isLong, variant: outer.variants.indexOf(shape), problem: undefined });
    onChange(next);
  };
  const members = value ?? (props.isOpen ? startValue(shapes, shape) : undefined);
  const Label = isGroup ? 'span' : 'label';
  const inner = { path, depth: depth + 1, shape, isSecret, onChange: edit };

  return (
    <div ref={box} class="tools-field" {...(isGroup && { role: 'group', 'aria-labelledby': `${id}-name` })}>
      <div class="tools-field-name">
        <Label id={`${id}-name`} {...(!isGroup && { for: id })}>
          <Text value={cut(name, 100)} mono />
        </Label>
        <span class="muted small">
          <Text value={typeOf(shapes, outer)} />
        </span>
        {isRequired && <span class="tools-required">required</span>}
      </div>
      <div class="tools-field-body">
        {outer.kind === 'union' && !isNull && (
          <select
            aria-label="Alternative"
            aria-describedby={`${id}-name`}
            value={outer.variants.indexOf(shape)}
            onChange={({ currentTarget: { selectedIndex } }) => {
              setOwn({ variant: selectedIndex });
              onChange(startValue(shapes, outer.variants[selectedIndex] ?? shape));
            }}
          >
            {outer.variants.map((variant, index) => (
              <option key={index} value={index}>
                {visible(nameOfVariant(shapes, variant))}
              </option>
            ))}
          </select>
        )}
        {isNull ? (
          <output class="tools-null mono" tabIndex={-1} data-first>
            null
          </output>
        ) : isJson ? (
          <JsonEditor attributes={attributes} value={value} onChange={edit} />
        ) : !isNested ? (
          <Control {...{ attributes, shape, value, isSecret, isLong }} onChange={edit} />
        ) : isMembers(members) ? (
          <ObjectFields {...inner} value={members} />
        ) : shape.kind === 'list' ? (
          <ListItems {...inner} value={isItems(value) ? value : undefined} />
        ) : (
          <Button
            small
            icon={Plus}
            data-first
            aria-describedby={`${id}-name`}
            onClick={act(() => startValue(shapes, shape))}
          >
            Fill in
          </Button>
        )}
      </div>
      <div id={`${id}-note`} class="tools-field-note small">
        {description && <Text value={description} block />}
        {hints && <Text value={hints} block />}
        {problem && (
          <div class="field-error">
            <Text value={problem} />
          </div>
        )}
      </div>
      <div class="tools-field-actions">
        {actions.map(
          ([text, onClick]) =>
            onClick && (
              <Button
                key={text}
                data-action={text}
                variant="ghost"
                small
                aria-describedby={`${id}-name`}
                onClick={onClick}
              >
                {text}
              </Button>
            ),
        )}
      </div>
    </div>
  );
}
