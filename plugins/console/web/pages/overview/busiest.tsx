// The tools and the callers with the most calls. Each links to its calls.
import type { VNode } from 'preact';
import type { Range, Totals, Usage } from '../../../api/calls-types.js';
import { Card, type Column, Table, Text } from '../../components/index.js';
import { formatDuration, formatNumber, plural } from '../../format.js';
import { countedHref, type Query } from '../../router.js';

interface Row extends Totals {
  readonly name: string;
  readonly filter: Query;
}

function Ranking({ title, header, rows }: { title: string; header: string; rows: readonly Row[] }): VNode {
  const hrefOf = ({ filter }: Row) => countedHref(filter);
  const columns: Column<Row>[] = [
    {
      header,
      primary: true,
      cell: (row) => (
        <a class="shrink" href={hrefOf(row)}>
          <Text value={row.name} mono={header === 'Tool'} truncate />
        </a>
      ),
    },
    { header: 'Calls', fit: true, align: 'end', cell: ({ calls }) => formatNumber(calls) },
    {
      header: 'Failed',
      fit: true,
      align: 'end',
      cell: ({ failures, filter }) =>
        failures === 0 ? (
          <span class="muted">0</span>
        ) : (
          <a href={countedHref({ ...filter, outcome: 'failed' })} aria-label={plural(failures, 'failure')}>
            <span class="toned" data-tone="danger">
              {formatNumber(failures)}
            </span>
          </a>
        ),
    },
    {
      header: 'Mean',
      fit: true,
      align: 'end',
      cell: ({ durationMs, calls }) => <span class="muted">{formatDuration(durationMs / calls)}</span>,
    },
  ];
  return (
    <Card title={title} flush>
      <Table
        label={title}
        columns={columns}
        rows={rows}
        rowKey={(row) => String(rows.indexOf(row))}
        rowHref={hrefOf}
        narrow
      />
    </Card>
  );
}

export function Busiest({ usage: { tools, callers }, since }: { usage: Usage; since: Range }): VNode {
  return (
    <div class="columns ranking">
      {tools.length > 0 && (
        <Ranking
          title="Top tools"
          header="Tool"
          rows={tools.map((row) => ({ ...row, name: row.tool, filter: { since, tool: row.tool } }))}
        />
      )}
      {callers.length > 0 && (
        <Ranking
          title="Top callers"
          header="Caller"
          rows={callers.map((row) => ({
            ...row,
            name: row.callerName ?? row.caller,
            filter: { since, caller: row.caller },
          }))}
        />
      )}
    </div>
  );
}
