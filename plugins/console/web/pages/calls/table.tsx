// Calls as a table. Each row opens its call.
import { CornerDownRight } from 'lucide-preact';
import type { VNode } from 'preact';
import type { CallSummary } from '../../../api/calls-types.js';
import { type Column, Table, Text, Time } from '../../components/index.js';
import { formatCompact, formatDuration } from '../../format.js';
import { hrefWith } from '../../router.js';
import { Outcome } from './outcome.js';

export function nameOf({ tool, prompt, resource, route, command, asked, method }: CallSummary): string {
  return tool || prompt || resource || route || command || asked || method || 'Request';
}

export function callHref({ id }: CallSummary): string {
  return hrefWith({ call: id, requestId: undefined });
}

function Name({ call, isInner }: { call: CallSummary; isInner: boolean }): VNode {
  const why = (call.asked && call.reason) || (call.error ?? call.reason ?? call.target?.toString());
  return (
    <div class="shrink">
      <a class="call-name" href={callHref(call)}>
        {isInner && <CornerDownRight role="img" aria-label="Inner call" />}
        <Text value={nameOf(call)} mono truncate />
      </a>
      {why && (
        <div class="muted small call-why">
          <Text value={why.slice(0, 300)} truncate />
        </div>
      )}
    </div>
  );
}

const TIME: Column<CallSummary> = {
  header: 'Time',
  fit: true,
  cell: ({ time }) => (
    <span class="muted">
      <Time value={time} />
    </span>
  ),
};
const OUTCOME: Column<CallSummary> = {
  header: 'Outcome',
  fit: true,
  cell: ({ outcome }) => <Outcome value={outcome} />,
};
const DURATION: Column<CallSummary> = {
  header: 'Duration',
  fit: true,
  align: 'end',
  cell: ({ durationMs }) => formatDuration(durationMs),
};

const DETAILS: readonly Column<CallSummary>[] = [
  {
    header: 'Caller',
    fit: true,
    cell: ({ caller, callerName }) => <Text value={callerName ?? caller} truncate />,
  },
  {
    header: 'Source',
    fit: true,
    cell: ({ plugin }) => plugin && <Text value={plugin.replace(/^flowforge-mcp\//, '')} truncate />,
  },
  DURATION,
  {
    header: 'Chars',
    fit: true,
    align: 'end',
    cell: ({ resultChars }) =>
      resultChars !== undefined && <span class="muted">{formatCompact(resultChars)}</span>,
  },
];

/** `brief` leaves out what the calls of one request share. */
export function CallTable(props: {
  label: string;
  rows: readonly CallSummary[];
  brief?: boolean;
  current?: string;
}): VNode {
  const { brief, ...rest } = props;
  // The arrow points from a row of this table. A tool that was tried here has a parent too, which is seldom shown.
  const shown = new Set<string | undefined>(props.rows.map(({ requestId }) => requestId));
  const name: Column<CallSummary> = {
    header: 'Call',
    primary: true,
    cell: (call) => <Name call={call} isInner={shown.has(call.parent)} />,
  };
  return (
    <div class="call-table">
      <Table
        {...rest}
        columns={[TIME, name, OUTCOME, ...(brief ? [DURATION] : DETAILS)]}
        rowKey={({ id }) => id}
        rowHref={callHref}
      />
    </div>
  );
}
