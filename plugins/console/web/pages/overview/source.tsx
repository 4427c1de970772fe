// A source's state, its host, and the link that opens it.
import type { VNode } from 'preact';
import type { RunningHost, Source } from '../../../api/overview-types.js';
import { Badge } from '../../components/index.js';
import { hrefWith } from '../../router.js';

const STATES = {
  up: ['Up', 'ok'],
  idle: ['Idle', 'ok'],
  starting: ['Starting', 'accent'],
  down: ['Down', 'danger'],
  rejected: ['Rejected', 'danger'],
  disabled: ['Disabled', 'neutral'],
} as const;

export function placeOf({ hostname, pid }: RunningHost): string {
  return `${hostname}, process ${pid}`;
}

export function sourceHref(host: RunningHost, { name }: Source): string {
  return hrefWith({ source: name, host: host.isSelf ? undefined : host.id });
}

export function State({ source }: { source: Source }): VNode {
  const [label, tone] = STATES[source.isIdle ? 'idle' : source.state];
  return (
    <Badge tone={tone} dot>
      {label}
    </Badge>
  );
}
