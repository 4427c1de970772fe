// The control for a text, a number, a boolean, a choice or JSON. Emptying one leaves its field out.
import type { VNode } from 'preact';
import { visible } from '../../../components/index.js';
import { asJson, indexOfChoice } from './filling.js';
import type { Shape } from './shape.js';
import { Raw, type Value } from './value.js';
import { brief, nameOfChoice, placeholderOf } from './wording.js';

export interface ControlProps {
  readonly attributes: object;
  readonly shape: Shape;
  readonly value: Value | undefined;
  readonly isSecret: boolean;
  readonly isLong: boolean;
  onChange(value: Value | undefined): void;
}

const PLAIN_TEXT = { autocomplete: 'off', autocapitalize: 'off', spellcheck: false } as const;

export function Control(props: ControlProps): VNode {
  const { attributes, shape, value, onChange } = props;
  if (shape.kind === 'boolean')
    return (
      <div class="checkbox">
        <input
          {...attributes}
          type="checkbox"
          checked={value === true}
          indeterminate={value === undefined}
          onChange={(event) => onChange(event.currentTarget.checked)}
        />
        <span class={value === undefined ? 'muted' : 'mono'} aria-hidden>
          {value === undefined ? 'Not set' : String(value)}
        </span>
      </div>
    );
  if (shape.kind !== 'choice') return <TextControl {...props} />;
  return (
    <select
      {...attributes}
      onChange={(event) => onChange(shape.choices[event.currentTarget.selectedIndex - 1])}
    >
      <option value="" selected={value === undefined}>
        Not set
      </option>
      {shape.choices.map((choice, index) => (
        <option key={index} selected={index === indexOfChoice(shape, value)}>
          {visible(nameOfChoice(shape, index) ?? brief(choice))}
        </option>
      ))}
    </select>
  );
}

function TextControl({ attributes, shape, value, isSecret, isLong, onChange }: ControlProps): VNode {
  const isNumber = shape.kind === 'number';
  const shared = {
    ...attributes,
    ...PLAIN_TEXT,
    value: value instanceof Raw ? value.text : String(value ?? ''),
    placeholder: value === '' ? 'An empty text is sent' : visible((!isSecret && placeholderOf(shape)) || ''),
    onInput({ currentTarget: { value: text } }: { currentTarget: { value: string } }) {
      onChange(text === '' ? undefined : isNumber ? new Raw('number', text) : text);
    },
  };
  if (isSecret) return <input {...shared} type="password" autocomplete="new-password" />;
  // Not `type="number"`, which gives an empty value for what it cannot read.
  return isLong ? <textarea {...shared} rows={4} /> : <input {...shared} type="text" />;
}

export function JsonEditor(props: Pick<ControlProps, 'attributes' | 'value' | 'onChange'>): VNode {
  const text = asJson(props.value, '')?.text ?? '';
  return (
    <textarea
      {...props.attributes}
      {...PLAIN_TEXT}
      class="mono"
      dir="ltr"
      rows={Math.max(text.split('\n', 16).length, 3)}
      placeholder="JSON"
      value={text}
      onInput={({ currentTarget: { value } }) => props.onChange(value ? new Raw('json', value) : undefined)}
    />
  );
}
