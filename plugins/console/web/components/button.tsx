// Buttons, links that look like them, and a choice among a few values.
import type { LucideIcon } from 'lucide-preact';
import type { ComponentChildren, ComponentProps, VNode } from 'preact';

interface Look {
  readonly variant?: 'primary' | 'danger' | 'ghost';
  readonly small?: boolean;
  readonly icon?: LucideIcon;
  /** The name of a button that has only an icon. */
  readonly label?: string;
  readonly children?: ComponentChildren;
}

function attributesOf({ variant, small, icon: Icon, label, children, ...rest }: Look) {
  return {
    class: 'button',
    'data-variant': variant,
    'data-small': small || undefined,
    'data-icon-only': children === undefined || undefined,
    'aria-label': label,
    title: label,
    ...rest,
    children: [Icon && <Icon key="icon" aria-hidden />, children],
  };
}

/** A `busy` button ignores clicks but, unlike a disabled one, keeps the focus. */
export function Button({ busy, ...props }: Look & ComponentProps<'button'> & { busy?: boolean }): VNode {
  const blocked = busy && { 'aria-disabled': true, onClick: (event: Event) => event.preventDefault() };
  return <button type="button" {...attributesOf(props)} {...blocked} />;
}

export function LinkButton(props: Look & { href: string; download?: string }): VNode {
  return <a {...attributesOf(props)} />;
}

export function Segmented<T extends string>(props: {
  label: string;
  value: T;
  options: readonly (readonly [value: T, label: string])[];
  onChange(value: NoInfer<T>): void;
}): VNode {
  return (
    <fieldset class="segmented" aria-label={props.label}>
      {props.options.map(([value, label]) => (
        <button
          key={value}
          type="button"
          aria-pressed={value === props.value}
          onClick={() => props.onChange(value)}
        >
          {label}
        </button>
      ))}
    </fieldset>
  );
}
