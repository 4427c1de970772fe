// One call: why it failed, who made it, what decided it, and the calls around it.
import { SearchX } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { CallDetail, CallLookup, CallSummary } from '../../../api/calls-types.js';
import { Card, Empty, Facts, Loaded, Notice, Panel, Section, Text } from '../../components/index.js';
import { useData } from '../../data.js';
import { formatDateTime, formatDuration, formatSize } from '../../format.js';
import { href, hrefWith } from '../../router.js';
import { lookOf, Outcome } from './outcome.js';
import { CallPayloads } from './payloads.js';
import { CallTable, callHref, nameOf } from './table.js';

const ABOUT_CALLER = /^(issuer|scopes|claims|client|address|session|user|signedInWith)$/;
const ABOUT_POLICY = /^(polic|approv|rejectedBy$)/;

/** `policyEffect` becomes `Policy effect`. */
function labelOf(field: string): string {
  const words = field.replace(/(?<=[a-z])[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  return words.charAt(0).toUpperCase() + words.slice(1);
}

function link(to: string, value: string | undefined, mono?: boolean): ComponentChildren {
  return (
    value && (
      <a href={to}>
        <Text value={value} mono={mono} />
      </a>
    )
  );
}

function Calls({
  title,
  rows,
  actions,
}: {
  title: string;
  rows: readonly CallSummary[];
  actions?: ComponentChildren;
}): VNode | null {
  if (rows.length === 0) return null;
  return (
    <Section title={title} actions={actions}>
      <Card flush>
        <CallTable label={title} rows={rows.toReversed()} brief />
      </Card>
    </Section>
  );
}

function Detail({ detail }: { detail: CallDetail }): VNode {
  const { call, fields, parent, inner, related } = detail;
  const { tool, plugin, caller, callerName, profile, requestId, resultChars } = call;
  const [, tone, meaning] = lookOf(call.outcome);
  const why = call.error ?? call.reason;
  const facts = (isWanted: (name: string) => boolean) =>
    Object.entries(fields)
      .filter(([name, value]) => value && isWanted(name))
      .map(([name, value]) => [labelOf(name), <Text key={name} value={value} />] as const);
  const policy = facts((name) => ABOUT_POLICY.test(name));

  return (
    <>
      {(why || tone === 'danger' || tone === 'warn') && (
        <Notice tone={tone} title={meaning}>
          {why && <Text value={why} mono block />}
        </Notice>
      )}
      <Facts
        items={[
          ['Time', formatDateTime(call.time)],
          ['Duration', formatDuration(call.durationMs)],
          ['Result size', resultChars !== undefined && formatSize(resultChars)],
          ['Tool', link(href('/tools', { tool }), tool, true)],
          [
            'Source',
            link(
              href('/calls', { source: plugin, kind: call.route || call.command ? 'change' : '' }),
              plugin,
            ),
          ],
          ['Target', call.target !== undefined && <Text value={String(call.target)} mono />],
          ['Method', call.method && <Text value={call.method} mono />],
          [
            'Made by',
            parent
              ? link(callHref(parent), nameOf(parent), true)
              : link(hrefWith({ call: undefined, requestId: call.parent }), call.parent, true),
          ],
          ['Reason', call.error && call.reason && <Text value={call.reason} />],
          ...facts((name) => !ABOUT_CALLER.test(name) && !ABOUT_POLICY.test(name)),
          ['Request ID', <Text key="id" value={requestId} mono />],
        ]}
      />
      {policy.length > 0 && (
        <Section title="Policy and approval">
          <Facts items={policy} />
        </Section>
      )}
      <Calls
        title="Inner calls"
        rows={inner.rows}
        actions={
          inner.next && (
            <a href={href('/calls', { parent: requestId })}>
              These are the last {inner.rows.length}. See all
            </a>
          )
        }
      />
      <Calls title="Other lines of this request" rows={related} />
      {(tool || call.prompt || detail.hasPayloads) && <CallPayloads detail={detail} />}
      <Section title="Caller">
        <Facts
          items={[
            ['Name', link(href('/calls', { caller, kind: 'all' }), callerName ?? caller)],
            ['ID', callerName && callerName !== caller && <Text value={caller} mono />],
            ['Profile', link(href('/calls', { profile }), profile)],
            ...facts((name) => ABOUT_CALLER.test(name)),
          ]}
        />
      </Section>
    </>
  );
}

/** Opens a row by its `id`, or a request by its `requestId`, for which it waits. */
export function CallPanel({
  id,
  requestId,
  onClose,
}: {
  id?: string;
  requestId?: string;
  onClose(): void;
}): VNode {
  const state = useData<CallLookup>('calls/one', id ? { id } : { requestId }, {
    everyMs: (data) => (id || data?.found ? undefined : 1000),
  });
  const detail = state.data?.found;
  const body = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    // The link that led from one call to another is gone, and with it the focus.
    const dialog = body.current?.closest('dialog');
    if (!dialog?.contains(document.activeElement)) dialog?.querySelector('button')?.focus();
  }, [detail]);

  return (
    <Panel
      title={detail ? <Text value={nameOf(detail.call)} truncate /> : 'Call'}
      actions={detail && <Outcome value={detail.call.outcome} />}
      onClose={onClose}
    >
      <div ref={body} class="stack call-detail">
        <Loaded state={state}>
          {({ found }) =>
            found ? (
              <Detail detail={found} />
            ) : (
              <Empty title="The history does not have this call" icon={SearchX}>
                {id
                  ? 'It may have expired.'
                  : 'If it is running or has just ended, it will appear here. An old one may have expired.'}
              </Empty>
            )
          }
        </Loaded>
      </div>
    </Panel>
  );
}
