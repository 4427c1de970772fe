// Each running host with its sources, and one source opened to its last error and stderr.
import { Plug } from 'lucide-preact';
import type { VNode } from 'preact';
import type { RunningHost, Source } from '../../../api/overview-types.js';
import {
  Badge,
  Card,
  CodeBlock,
  type Column,
  Empty,
  Facts,
  LinkButton,
  Notice,
  Panel,
  Section,
  Table,
  Text,
  Time,
} from '../../components/index.js';
import { formatNumber, formatRelative } from '../../format.js';
import { href, hrefWith, useQuery } from '../../router.js';

const STATES = {
  up: ['Up', 'ok'],
  starting: ['Starting', 'accent'],
  down: ['Down', 'danger'],
  rejected: ['Rejected', 'danger'],
} as const;
const MAX_WITHHELD = 20;

export function placeOf({ hostname, pid }: RunningHost): string {
  return `${hostname}, process ${pid}`;
}

export function sourceHref(host: RunningHost, { name }: Source): string {
  return hrefWith({ source: name, host: host.isSelf ? undefined : host.id });
}

function State({ source }: { source: Source }): VNode {
  const [label, tone] = STATES[source.state];
  return (
    <Badge tone={tone} dot>
      {label}
    </Badge>
  );
}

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
      header: 'Last error',
      cell: ({ reason, lastError }) =>
        (lastError || reason) && (
          <span class="shrink muted">
            <Text value={lastError?.message ?? reason} truncate />
          </span>
        ),
    },
    {
      header: 'When it failed',
      hideHeader: true,
      fit: true,
      align: 'end',
      cell: ({ lastError }) =>
        lastError && (
          <span class="muted">
            <Time value={lastError.time} relative />
          </span>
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

function SourcePanel({
  host,
  source,
  onClose,
}: {
  host: RunningHost;
  source: Source;
  onClose(): void;
}): VNode {
  const { name, type, tools, required, reason, lastError, stderr, withheld } = source;
  return (
    <Panel title={<Text value={name} truncate />} actions={<State source={source} />} onClose={onClose}>
      {reason && (
        <Notice tone="danger" title={`Why it is ${source.state}`}>
          <Text value={reason} block />
        </Notice>
      )}
      <Facts
        items={[
          ['Type', <Text key="type" value={type} />],
          ['Tools', formatNumber(tools)],
          ['Required', required ? 'Yes' : 'No'],
          ['Host', <Text key="host" value={placeOf(host)} />],
        ]}
      />
      <div class="row">
        <LinkButton href={href('/tools', { source: name })}>See its tools</LinkButton>
        <LinkButton href={href('/calls', { source: name })}>See its calls</LinkButton>
      </div>
      <Section
        title="Last error"
        actions={
          lastError && (
            <span class="muted small">
              <Time value={lastError.time} />
            </span>
          )
        }
      >
        {lastError ? (
          <CodeBlock value={lastError.message} label="the error" />
        ) : (
          <p class="muted">None since it was loaded.</p>
        )}
      </Section>
      <Section title="Stderr">
        {stderr.length > 0 ? (
          <div class="source-stderr">
            <CodeBlock value={stderr.join('\n')} label="stderr" />
          </div>
        ) : (
          <p class="muted">
            {source.stderrMayHavePayloads
              ? 'It may repeat arguments and results, so seeing it needs the scope console:payloads.'
              : 'Nothing was written.'}
          </p>
        )}
      </Section>
      {withheld.length > 0 && (
        <Section
          title="Withheld"
          actions={
            withheld.length > MAX_WITHHELD && (
              <a href={href('/tools', { source: name, state: 'withheld' })}>
                See all {formatNumber(withheld.length)}
              </a>
            )
          }
        >
          <ul class="plain-list stack tight">
            {withheld.slice(0, MAX_WITHHELD).map((entry) => (
              <li key={`${entry.kind} ${entry.name}`}>
                <Text value={entry.name} mono /> {entry.kind !== 'tool' && <Badge>{entry.kind}</Badge>}
                <div class="muted small">
                  <Text value={entry.reason} block />
                </div>
              </li>
            ))}
          </ul>
        </Section>
      )}
    </Panel>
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
