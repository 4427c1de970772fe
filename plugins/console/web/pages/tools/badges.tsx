// A tool's state, and what it may do to data.
import type { VNode } from 'preact';
import type { ToolRow, ToolState } from '../../../api/tools-types.js';
import { Badge, type Tone } from '../../components/index.js';

export const STATES: Readonly<Record<ToolState, readonly [Tone, string]>> = {
  served: ['ok', 'Served'],
  withheld: ['warn', 'Withheld'],
  disabled: ['danger', 'Disabled'],
  excluded: ['neutral', 'Excluded'],
};

export function StateBadge({ state }: { state: ToolState }): VNode {
  const [tone, name] = STATES[state];
  return (
    <Badge tone={tone} dot>
      {name}
    </Badge>
  );
}

export function effectOf({ effect }: ToolRow): string {
  return effect === 'read-only' ? 'Read-only' : effect === 'destructive' ? 'May destroy' : 'Writes';
}
