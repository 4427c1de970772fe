// One source, opened to its last error, its stderr and what is withheld.
import type { VNode } from 'preact';
import type { RunningHost, Source } from '../../../api/overview-types.js';
import {
  Badge,
  CodeBlock,
  Facts,
  LinkButton,
  Notice,
  Panel,
  Section,
  Text,
  Time,
} from '../../components/index.js';
import { formatNumber } from '../../format.js';
import { href } from '../../router.js';
import { placeOf, State } from './source.js';

const MAX_WITHHELD = 20;

export function SourcePanel({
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
      {reason && reason !== lastError?.message && (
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
