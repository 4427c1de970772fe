// The parts that a page is laid out with.
import { type ComponentChildren, Fragment, type VNode } from 'preact';

export type Tone = 'neutral' | 'accent' | 'ok' | 'warn' | 'danger';

interface Titled {
  readonly title?: ComponentChildren;
  readonly description?: ComponentChildren;
  readonly actions?: ComponentChildren;
  readonly children?: ComponentChildren;
}

/** Each page starts with one. */
export function PageHeader({ title, description, actions }: Omit<Titled, 'children'>): VNode {
  return (
    <div class="page-header">
      <div>
        <h1 tabIndex={-1}>{title}</h1>
        {description && <p>{description}</p>}
      </div>
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

/** `flush` leaves out the padding, as for a table. */
export function Card({ title, description, actions, flush, children }: Titled & { flush?: boolean }): VNode {
  return (
    <section class="card">
      {title && (
        <div class="card-header">
          <div>
            <h2>{title}</h2>
            {description && <p>{description}</p>}
          </div>
          {actions && <div class="row">{actions}</div>}
        </div>
      )}
      <div class={flush ? 'card-flush' : 'card-body stack'}>{children}</div>
    </section>
  );
}

/** A titled part of a card or a panel. */
export function Section({ title, actions, children }: Omit<Titled, 'description'>): VNode {
  return (
    <section class="stack tight">
      <div class="row spread">
        <h3>{title}</h3>
        {actions}
      </div>
      {children}
    </section>
  );
}

export function Badge(props: {
  tone?: Tone;
  dot?: boolean;
  title?: string;
  children: ComponentChildren;
}): VNode {
  return (
    <span
      class="badge"
      data-tone={props.tone ?? 'neutral'}
      data-dot={props.dot || undefined}
      title={props.title}
    >
      {props.children}
    </span>
  );
}

/** Names and values. One without a value is left out. */
export function Facts({
  items,
}: {
  items: readonly (readonly [name: string, value: ComponentChildren])[];
}): VNode {
  return (
    <dl class="facts">
      {items
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}
