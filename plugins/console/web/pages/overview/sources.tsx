// Each running host with its sources.
import { Plug } from 'lucide-preact';
import type { VNode } from 'preact';
import type { RunningHost, Source } from '../../../api/overview-types.js';
import { Badge, Card, type Column, Empty, LinkButton, Table, Text, Time } from '../../components/index.js';
import { formatNumber, formatRelative } from '../../format.js';
import { useQuery } from '../../router.js';
import { placeOf, State, sourceHref } from './source.js';
import { SourcePanel } from './source-panel.js';
import { StderrExcerpt } from './stderr.js';

const STDERR_LINES = 2;

function HostCard({ host, isAlone }: { host: RunningHost; isAlone: boolean }): VNode {
  const { version, transport, startedAt, lastReload } = host;
  // The host's own plugins matter here only when something is wrong with them.
  const sources = host.sources.filter(
    ({ isBuiltIn, state, lastError }) => !isBuiltIn || state !== 'up' || lastError,
  );
  const columns: Column<Source>[] = [
    {
      header: 'Source',
      primary: true,
      fit: true,
      cell: (source) => (
        <a class="source-name" href={sourceHref(host, source)}>
          <Text value={source.name} truncate />
        </a>
      ),
    },
    { header: 'State', fit: true, cell: (source) => <State source={source} /> },
    {
      header: 'Type',
      fit: true,
      cell: ({ name, type }) => (
        <span class="muted source-name">
          <Text value={type === name ? 'plugin' : type} truncate />
        </span>
      ),
    },
    { header: 'Tools', fit: true, align: 'end', cell: ({ tools }) => formatNumber(tools) },
    {
      header: 'Withheld',
      fit: true,
      align: 'end',
      cell: ({ withheld }) =>
        withheld.length > 0 && <Badge tone="warn">{formatNumber(withheld.length)}</Badge>,
    },
    {
      header: 'Last error, stderr',
      cell: ({ reason, lastError, stderr }) =>
        (lastError || reason || stderr.length > 0) && (
          <div class="shrink">
            <div class="source-error">
              <Text value={lastError?.message ?? reason} truncate />
              {lastError && (
                <span class="muted">
                  <Time value={lastError.time} relative />
                </span>
              )}
            </div>
            <StderrExcerpt lines={stderr} count={STDERR_LINES} />
          </div>
        ),
    },
    {
      header: 'Details',
      hideHeader: true,
      fit: true,
      align: 'end',
      cell: (source) =>
        source.stderr.length > 0 && (
          <LinkButton small href={sourceHref(host, source)}>
            Stderr
          </LinkButton>
        ),
    },
  ];
  const about = [
    placeOf(host),
    transport === 'http' ? 'HTTP' : 'stdio',
    `version ${version}`,
    `started ${formatRelative(startedAt)}`,
    ...(lastReload?.ok ? [`reloaded ${formatRelative(lastReload.time)}`] : []),
  ];
  return (
    <Card
      flush
      title={isAlone ? 'Sources' : <Text value={`Sources of ${host.name}`} />}
      description={<Text value={about.join(' · ')} />}
      actions={!isAlone && host.isSelf && <Badge tone="accent">This host</Badge>}
    >
      {sources.length > 0 ? (
        <Table
          label="Sources"
          columns={columns}
          rows={sources}
          rowKey={({ name }) => name}
          rowHref={(source) => sourceHref(host, source)}
        />
      ) : (
        <Empty title="This host has no sources" icon={Plug}>
          <p>
            Add a server, an API or a plugin to its config, then run <code>flowforge-mcp reload</code>.
          </p>
        </Empty>
      )}
    </Card>
  );
}

export function Sources({ hosts }: { hosts: readonly RunningHost[] }): VNode {
  const [query, setQuery] = useQuery();
  const host = hosts.find(({ id, isSelf }) => (query.host ? id === query.host : isSelf));
  const source = host?.sources.find(({ name }) => name === query.source);
  return (
    <>
      {hosts.map((each) => (
        <HostCard key={each.id} host={each} isAlone={hosts.length === 1} />
      ))}
      {host && source && (
        <SourcePanel
          host={host}
          source={source}
          onClose={() => setQuery({ source: undefined, host: undefined })}
        />
      )}
    </>
  );
}
