// A moment, with its full date in a tooltip.
import type { VNode } from 'preact';
import { formatDateTime, formatRelative, formatTime } from '../format.js';

export function Time({ value, relative }: { value: number; relative?: boolean }): VNode {
  return (
    <time class="nowrap" dateTime={new Date(value).toJSON()} title={formatDateTime(value)}>
      {relative ? formatRelative(value) : formatTime(value)}
    </time>
  );
}
