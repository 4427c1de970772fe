// Form controls, each with its label, hint and error.
import type { ComponentChildren, VNode } from 'preact';
import { useId } from 'preact/hooks';

interface Labelled {
  readonly label: ComponentChildren;
  readonly hint?: ComponentChildren;
  readonly error?: ComponentChildren;
}

interface Valued extends Labelled {
  readonly value: string;
  readonly required?: boolean;
  readonly disabled?: boolean;
  onChange(value: string): void;
}

interface ControlAttributes {
  readonly id: string;
  readonly 'aria-describedby'?: string;
  readonly 'aria-invalid'?: true;
}

/** Labels any control: `<Field label="Age">{(attributes) => <input {...attributes} />}</Field>`. */
export function Field(props: Labelled & { children(attributes: ControlAttributes): VNode }): VNode {
  const { label, hint, error, children } = props;
  const id = useId();
  const hasNote = Boolean(hint || error);
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({
        id,
        'aria-describedby': hasNote ? `${id}-note` : undefined,
        'aria-invalid': error ? true : undefined,
      })}
      {hasNote && (
        <div id={`${id}-note`} class="small">
          {hint && <div class="muted">{hint}</div>}
          {error && <div class="field-error">{error}</div>}
        </div>
      )}
    </div>
  );
}

export interface TextFieldProps extends Valued {
  readonly type?: 'text' | 'search' | 'password' | 'datetime-local';
  /** Makes it a text area. */
  readonly rows?: number;
  readonly placeholder?: string;
  readonly maxLength?: number;
  readonly autofocus?: boolean;
  readonly list?: string;
  readonly class?: string;
}

export function TextField({
  label,
  hint,
  error,
  onChange,
  rows,
  type,
  list,
  ...rest
}: TextFieldProps): VNode {
  const shared = {
    autocomplete: 'off',
    autocapitalize: 'off' as const,
    spellcheck: false,
    onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
    ...rest,
  };
  return (
    <Field label={label} hint={hint} error={error}>
      {(attributes) =>
        rows ? (
          <textarea rows={rows} {...attributes} {...shared} />
        ) : (
          <input {...({ type, list } as object)} {...attributes} {...shared} />
        )
      }
    </Field>
  );
}

export function Select(
  props: Valued & { options: readonly (readonly [value: string, label: string])[] },
): VNode {
  const { label, hint, error, onChange, options, ...rest } = props;
  // A value from the URL may be none of the options, and must still be seen to apply.
  const isListed = rest.value === '' || options.some(([value]) => value === rest.value);
  return (
    <Field label={label} hint={hint} error={error}>
      {(attributes) => (
        <select {...attributes} {...rest} onChange={(event) => onChange(event.currentTarget.value)}>
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
          {!isListed && <option value={rest.value}>{rest.value}</option>}
        </select>
      )}
    </Field>
  );
}
