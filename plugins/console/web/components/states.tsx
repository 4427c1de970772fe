// What a page shows while it loads, when it has nothing, and when something is wrong.
import { CircleAlert, CircleCheck, Inbox, Info, type LucideIcon, TriangleAlert } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import type { Data } from '../data.js';
import { Button } from './button.js';
import type { Tone } from './layout.js';
import { Text } from './text.js';

const ICONS = { neutral: Info, accent: Info, ok: CircleCheck, warn: TriangleAlert, danger: CircleAlert };

export function Notice(props: {
  tone?: Tone;
  title?: ComponentChildren;
  /** `alert` for an error that follows an action, so that a screen reader says it. */
  role?: 'alert' | 'status';
  actions?: ComponentChildren;
  children?: ComponentChildren;
}): VNode {
  const { tone = 'neutral', title, role, actions, children } = props;
  const Icon = ICONS[tone];
  return (
    <div class="notice" data-tone={tone} role={role}>
      <Icon aria-hidden />
      <div class="notice-body">
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
      {actions}
    </div>
  );
}

export function Empty(props: {
  title: string;
  icon?: LucideIcon;
  tone?: Tone;
  children?: ComponentChildren;
}): VNode {
  const { title, icon: Icon = Inbox, tone = 'neutral', children } = props;
  return (
    <div class="state" data-tone={tone}>
      <Icon aria-hidden />
      <strong>{title}</strong>
      {children && <div class="state-body">{children}</div>}
    </div>
  );
}

export function Loading(): VNode {
  return (
    <div class="loading" role="status">
      <span class="sr-only">Loading…</span>
      <i />
      <i />
      <i />
    </div>
  );
}

export function ErrorState({ error, onRetry }: { error: Error; onRetry?(): void }): VNode {
  return (
    <div role="alert">
      <Empty title="This could not be shown" icon={CircleAlert} tone="danger">
        <Text value={error.message} />
        {onRetry && <Button onClick={onRetry}>Try again</Button>}
      </Empty>
    </div>
  );
}

/** Shows what `useData` gave: loading, its error, or its data, with a warning if that is out of date. */
export function Loaded<T>({
  state,
  children,
}: {
  state: Data<T>;
  children(data: T): ComponentChildren;
}): VNode {
  const { data, error, refetch } = state;
  if (data === undefined) return error ? <ErrorState error={error} onRetry={refetch} /> : <Loading />;
  return (
    <>
      {error && (
        <Notice tone="warn" role="status" title="This may be out of date">
          <Text value={error.message} />
        </Notice>
      )}
      {children(data)}
    </>
  );
}
