// One tool: what it is, what is known of it, and the form to try it.
import { ArrowLeft } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import type { ToolDetail, ToolFinding } from '../../../api/tools-types.js';
import {
  Badge,
  Card,
  CodeBlock,
  Facts,
  Loaded,
  Notice,
  PageHeader,
  Section,
  Text,
  Time,
} from '../../components/index.js';
import { useData } from '../../data.js';
import { formatDuration, formatPercent, formatSize, plural } from '../../format.js';
import { countedHref, href, hrefWith } from '../../router.js';
import { effectOf, STATES, StateBadge } from './badges.js';
import { Shapes } from './form/shape.js';
import { isMembers, parsedOrNothing } from './form/value.js';
import { cut } from './form/wording.js';
import { Parameters } from './parameters.js';
import { Globs, ToolButton } from './switches.js';
import { TryCard } from './try.js';
import { type View, ViewNotice } from './view-as.js';

const MAX_DESCRIPTION = 20_000;
const MAX_LISTING = 200_000;
const MAX_FINDINGS = 100;
/** A reason may name several rules, each as `[its-id]`. */
const NEXT_RULE = /(?<=\.) (?=\[[a-z-]{1,40}\] )/g;

export function ToolPage({ name, plugin, view }: { name: string; plugin?: string; view: View }): VNode {
  const state = useData<ToolDetail>('tools/detail', { name, plugin }, { everyMs: 5000 });
  useLayoutEffect(() => {
    scrollTo(0, 0);
    document.querySelector('h1')?.focus({ preventScroll: true });
  }, []);
  return (
    <>
      <a class="tools-back" href={hrefWith({ tool: undefined, plugin: undefined })}>
        <ArrowLeft aria-hidden />
        Back to the list
      </a>
      <PageHeader
        title={<Text value={cut(name, 200)} />}
        actions={state.data && <ToolButton tool={state.data} />}
      />
      <ViewNotice view={view} tool={name} />
      <Loaded state={state}>{(tool) => <Details key="details" tool={tool} />}</Loaded>
    </>
  );
}

function Details({ tool }: { tool: ToolDetail }): VNode {
  const { listing, findings, state, reason, disabledBy } = tool;
  const { description, shapes } = useMemo(() => {
    const parsed = parsedOrNothing(listing);
    const member = (key: string) => (isMembers(parsed) ? parsed.get(key) : undefined);
    return {
      description: member('description'),
      shapes: new Shapes(member('inputSchema') ?? null, tool.secretNames),
    };
  }, [listing]);
  const [tone, stateName] = STATES[state];

  return (
    <>
      {(state !== 'served' || disabledBy.length > 0) && (
        <Notice tone={tone} title={`${stateName}: no client gets this tool`}>
          <div class="stack tight">
            {state !== 'disabled' && <Text value={reason?.replace(NEXT_RULE, '\n')} block />}
            {disabledBy.length > 0 && <Globs globs={disabledBy} />}
          </div>
        </Notice>
      )}
      <div class="tools-detail">
        <Card title="About">
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
          <div class="tools-description" tabIndex={0}>
            {typeof description === 'string' && description ? (
              <Text value={cut(description, MAX_DESCRIPTION)} block />
            ) : (
              <p class="muted">It has no description.</p>
            )}
          </div>
          <ToolFacts tool={tool} />
          {findings.length > 0 && <Findings findings={findings} />}
        </Card>
        <div class="tools-try">{listing !== undefined && <TryCard tool={tool} shapes={shapes} />}</div>
        {listing !== undefined && (
          <div class="stack">
            <Card title="Parameters">
              <Parameters shapes={shapes} />
            </Card>
            <Card title="Listing" description="As the model gets it, but indented.">
              <CodeBlock value={cut(listing, MAX_LISTING)} label="listing" />
            </Card>
          </div>
        )}
      </div>
    </>
  );
}

function ToolFacts({ tool }: { tool: ToolDetail }): VNode {
  const { name, plugin, state, tokens, scopes, formerName, usage } = tool;
  const failed = usage?.failures && (
    <>
      {', '}
      <a href={countedHref({ tool: name, outcome: 'failed' })}>
        {formatPercent(usage.failures / usage.calls)} failed
      </a>
    </>
  );
  return (
    <Facts
      items={[
        ['State', <StateBadge state={state} />],
        [
          'Source',
          <a href={href('/tools', { source: plugin })}>
            <Text value={plugin} />
          </a>,
        ],
        ['Renamed from', formerName && <Text value={formerName} mono />],
        ['Effect', effectOf(tool)],
        ['Scopes', scopes.length > 0 ? <Text value={scopes.join(', ')} mono /> : 'None of its own'],
        ['Cost', `About ${plural(tokens, 'token')} in each list`],
        [
          'Usage',
          usage ? (
            <>
              <a href={countedHref({ tool: name })}>{plural(usage.calls, 'call')}</a>
              {failed || ''}
            </>
          ) : usage === null ? (
            'Not known, as the history could not be read'
          ) : (
            'No calls in the history'
          ),
        ],
        ['Last call', usage && <Time value={usage.lastUsed} relative />],
        [
          'Average call',
          usage &&
            `${formatDuration(usage.durationMs / usage.calls)}, ${formatSize(Math.round(usage.resultChars / usage.calls))}`,
        ],
      ]}
    />
  );
}

function Findings({ findings }: { findings: readonly ToolFinding[] }): VNode {
  return (
    <Section title="Findings">
      <ul class="plain-list tools-parameters">
        {findings.slice(0, MAX_FINDINGS).map(({ rule, severity, param, message, fix }, index) => (
          <li key={index}>
            <div class="row">
              <Badge tone={severity === 'error' ? 'danger' : 'warn'}>
                {severity === 'error' ? 'Error' : 'Warning'}
              </Badge>
              <Text value={[rule, param].filter(Boolean).join(' · ')} mono />
            </div>
            <Text value={message} block />
            <div class="muted">
              Fix: <Text value={fix} />
            </div>
          </li>
        ))}
        {findings.length > MAX_FINDINGS && (
          <li class="muted">
            <code>flowforge-mcp check</code> lists the rest.
          </li>
        )}
      </ul>
    </Section>
  );
}
