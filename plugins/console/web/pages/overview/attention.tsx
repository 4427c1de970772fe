// What someone should look at: a source that is down, a failed reload, withheld tools, a gap in the history.
import type { VNode } from 'preact';
import type { Timeline } from '../../../api/calls-types.js';
import type { RunningHost } from '../../../api/overview-types.js';
import { LinkButton, Notice, Text } from '../../components/index.js';
import { formatRelative, formatTime, plural } from '../../format.js';
import { href } from '../../router.js';
import { placeOf, sourceHref } from './source.js';
import { StderrExcerpt } from './stderr.js';

/** More are left to the table of sources. */
const MAX_DOWN = 4;
const MAX_NAMES = 5;
const STDERR_LINES = 4;

function Reload({ host: { lastReload }, where }: { host: RunningHost; where: string }): VNode | null {
  if (lastReload?.ok === false)
    return (
      <Notice
        tone="danger"
        title={
          <Text
            value={`A reload failed ${formatRelative(lastReload.time)}${where}, so the earlier config still applies${lastReload.authChanged ? ', except for auth' : ''}`}
          />
        }
      >
        {lastReload.authChanged && (
          <p>
            The change to <code>auth</code> is in force: a key that was removed no longer works.
          </p>
        )}
        <Text value={lastReload.error} block />
      </Notice>
    );
  if (!lastReload?.needsRestart.length) return null;
  return (
    <Notice tone="warn" title={<Text value={`Some changed settings need a restart${where}`} />}>
      <Text value={lastReload.needsRestart.join(', ')} mono />
    </Notice>
  );
}

function Gaps({ gaps }: Pick<Timeline, 'gaps'>): VNode {
  const lines = gaps.reduce((sum, gap) => sum + gap.lines, 0);
  const [from, to] = [Math.min(...gaps.map((gap) => gap.from)), Math.max(...gaps.map((gap) => gap.to))];
  return (
    <Notice tone="warn" title={`The history has ${gaps.length === 1 ? 'a gap' : `${gaps.length} gaps`}`}>
      It is missing {plural(lines, 'call')} from between {formatTime(from)} and {formatTime(to)}, so the
      figures are too low. The audit trail is not affected.
    </Notice>
  );
}

export function Attention({ hosts, gaps }: { hosts: readonly RunningHost[]; gaps: Timeline['gaps'] }): VNode {
  const where = (host: RunningHost) => (hosts.length > 1 ? ` on ${placeOf(host)}` : '');
  const down = hosts.flatMap((host) =>
    host.sources
      .filter(({ state }) => state === 'down' || state === 'rejected')
      .map((source) => ({ host, source })),
  );
  // The Tools page shows this host's alone.
  const withheld = hosts
    .filter(({ isSelf }) => isSelf)
    .flatMap(({ sources }) => sources.flatMap((source) => source.withheld))
    .filter(({ kind }) => kind === 'tool');
  return (
    <section class="stack tight attention" aria-label="Needs attention">
      {down.slice(0, MAX_DOWN).map(({ host, source }) => (
        <Notice
          key={`${host.id} ${source.name}`}
          tone="danger"
          actions={
            <LinkButton small href={sourceHref(host, source)}>
              Details
            </LinkButton>
          }
        >
          <p class="attention-reason">
            <strong>
              <Text value={`${source.name} is ${source.state}${where(host)}`} />
            </strong>
            {source.reason && <Text value={`: ${source.reason}`} />}
          </p>
          <StderrExcerpt lines={source.stderr} count={STDERR_LINES} />
        </Notice>
      ))}
      {down.length > MAX_DOWN && (
        <Notice
          tone="danger"
          title={`${plural(down.length - MAX_DOWN, 'more source is', 'more sources are')} not up`}
        />
      )}
      {hosts.map((host) => (
        <Reload key={host.id} host={host} where={where(host)} />
      ))}
      {withheld.length > 0 && (
        <Notice
          tone="warn"
          title={`${plural(withheld.length, 'tool is', 'tools are')} withheld from clients`}
          actions={
            <LinkButton small href={href('/tools', { state: 'withheld' })}>
              See why
            </LinkButton>
          }
        >
          <Text
            value={
              withheld
                .slice(0, MAX_NAMES)
                .map(({ name }) => name)
                .join(', ') + (withheld.length > MAX_NAMES ? ', …' : '')
            }
            mono
            truncate
          />
        </Notice>
      )}
      {gaps.length > 0 && <Gaps gaps={gaps} />}
    </section>
  );
}
