// The headline figures, the charts, and the same numbers as a table.
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Range, Timeline } from '../../../api/calls-types.js';
import { Card, type Column, Table } from '../../components/index.js';
import { formatDuration, formatMinute, formatNumber, formatPercent, plural } from '../../format.js';
import { countedHref, navigate } from '../../router.js';
import { Chart, type Series } from './chart.js';

const COUNTS: readonly Series[] = [
  { label: 'All', field: 'calls', tone: 'accent' },
  { label: 'Failed', field: 'failures', tone: 'danger' },
];
const LATENCIES: readonly Series[] = [
  { label: 'Median', field: 'p50Ms', tone: 'accent' },
  { label: '95th percentile', field: 'p95Ms', tone: 'warn' },
];

const latency = (ms: number | null) => (ms === null ? '–' : formatDuration(ms));

const COLUMNS: readonly Column<Timeline['points'][number]>[] = [
  { header: 'From', primary: true, cell: ({ time }) => formatMinute(time) },
  { header: 'Calls', align: 'end', cell: ({ calls }) => formatNumber(calls) },
  { header: 'Failures', align: 'end', cell: ({ failures }) => formatNumber(failures) },
  { header: 'Median', align: 'end', cell: ({ p50Ms }) => latency(p50Ms) },
  { header: '95th percentile', align: 'end', cell: ({ p95Ms }) => latency(p95Ms) },
];

function showCalls(since: number, until: number): void {
  navigate(countedHref({ since: new Date(since).toJSON(), until: new Date(until).toJSON() }));
}

function Figure({
  label,
  to,
  note,
  children,
}: {
  label: string;
  to?: string;
  note?: string;
  children: ComponentChildren;
}): VNode {
  return (
    <div>
      <dt>{label}</dt>
      <dd>
        {to ? <a href={to}>{children}</a> : children} {note && <small>{note}</small>}
      </dd>
    </div>
  );
}

export function Traffic({ timeline, since }: { timeline: Timeline; since: Range }): VNode {
  const { calls, failures, p50Ms, p95Ms } = timeline.total;
  const [isTableOpen, setTableOpen] = useState(false);
  const shared = { timeline, onSelect: showCalls };
  return (
    <>
      <dl class="card figures">
        <Figure label="Calls" to={countedHref({ since })}>
          {formatNumber(calls)}
        </Figure>
        <Figure
          label="Failures"
          to={countedHref({ since, outcome: 'failed' })}
          note={failures ? formatPercent(failures / calls) : undefined}
        >
          {formatNumber(failures)}
        </Figure>
        <Figure label="Median latency">{latency(p50Ms)}</Figure>
        <Figure label="95th percentile">{latency(p95Ms)}</Figure>
      </dl>
      <div class="stack tight">
        <div class="columns">
          <Card title="Calls and failures">
            <Chart
              {...shared}
              shape="bars"
              series={COUNTS}
              format={formatNumber}
              summary={`Chart of ${plural(calls, 'call')} over time, of which ${formatNumber(failures)} failed.`}
            />
          </Card>
          <Card title="Latency">
            <Chart
              {...shared}
              shape="lines"
              series={LATENCIES}
              format={formatDuration}
              summary={`Chart of latency over time. The median is ${latency(p50Ms)}, and the 95th percentile ${latency(p95Ms)}.`}
            />
          </Card>
        </div>
        <details class="chart-table" onToggle={(event) => setTableOpen(event.currentTarget.open)}>
          <summary class="muted small">Show the charts as a table</summary>
          {isTableOpen && (
            <Card flush>
              <Table
                label="Traffic over time"
                columns={COLUMNS}
                rows={timeline.points.filter((point) => point.calls > 0).reverse()}
                rowKey={({ time }) => String(time)}
              />
            </Card>
          )}
        </details>
      </div>
    </>
  );
}
