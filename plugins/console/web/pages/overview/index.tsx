// The Overview page: what needs attention, the traffic, and the state of each source.
import { Cable } from 'lucide-preact';
import type { VNode } from 'preact';
import type { Range } from '../../../api/calls-types.js';
import type { HostList, Overview } from '../../../api/overview-types.js';
import { Card, CodeBlock, Empty, Loaded, PageHeader, Segmented } from '../../components/index.js';
import { useData } from '../../data.js';
import { href, useQuery } from '../../router.js';
import { Attention } from './attention.js';
import { Busiest } from './busiest.js';
import { Sources } from './sources.js';
import { Traffic } from './traffic.js';

const RANGES: readonly (readonly [Range, string])[] = [
  ['1h', '1 h'],
  ['24h', '24 h'],
  ['7d', '7 d'],
  ['30d', '30 d'],
];

function NoCalls({ endpointUrl }: Pick<HostList, 'endpointUrl'>): VNode {
  return (
    <Card flush>
      <Empty title="No calls yet" icon={Cable} tone="accent">
        {endpointUrl && (
          <>
            <p>Connect an MCP client to this address:</p>
            <CodeBlock value={endpointUrl} label="the address" />
          </>
        )}
        <p>
          <code>flowforge-mcp connect CLIENT</code> prints the entry for a client's settings. Or{' '}
          <a href={href('/tools')}>try a tool</a> here.
        </p>
      </Empty>
    </Card>
  );
}

export function OverviewPage(): VNode {
  const [query, setQuery] = useQuery();
  const since = RANGES.find(([range]) => range === query.since)?.[0] ?? '24h';
  // A long range costs the store more, and changes less.
  const everyMs = since.endsWith('d') ? 30_000 : 5000;
  const traffic = useData<Overview>('overview', { since }, { everyMs, keep: true });
  const status = useData<HostList>('hosts', undefined, { everyMs: 3000 });
  return (
    <>
      <PageHeader
        title="Overview"
        description="Traffic, and the state of each source."
        actions={
          <Segmented
            label="Range"
            options={RANGES}
            value={since}
            onChange={(range) => setQuery({ since: range })}
          />
        }
      />
      <Attention hosts={status.data?.hosts ?? []} gaps={traffic.data?.timeline.gaps ?? []} />
      <Loaded state={traffic}>
        {({ hasCalls, timeline }) =>
          hasCalls ? (
            <Traffic timeline={timeline} since={since} />
          ) : (
            <NoCalls endpointUrl={status.data?.endpointUrl} />
          )
        }
      </Loaded>
      {/* When neither can be read, the page says so once. */}
      {(status.data || !traffic.error) && (
        <Loaded state={traffic.error ? { ...status, error: undefined } : status}>
          {({ hosts }) => <Sources hosts={hosts} />}
        </Loaded>
      )}
      {traffic.data && <Busiest usage={traffic.data} since={since} />}
    </>
  );
}
