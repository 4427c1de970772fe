// One request for approval, with its arguments in full and the buttons that decide it.
import { Check, X } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Decision, PendingApproval } from '../../../api/approvals-types.js';
import { useAction } from '../../action.js';
import { post } from '../../api.js';
import {
  ActionError,
  Button,
  Card,
  CodeBlock,
  Facts,
  Notice,
  Text,
  TextField,
  Time,
} from '../../components/index.js';

export function RequestCard({ request, isPending }: { request: PendingApproval; isPending: boolean }): VNode {
  const { id, tool, caller, callerName, issuer, profile, policies, by, approvedBy } = request;
  const [reason, setReason] = useState('');
  const [decided, setDecided] = useState<Decision>();
  const { busy, error, run } = useAction();
  const decide = (decision: 'approve' | 'reject') => () =>
    run(() => post<Decision>('approvals', { id, decision, reason }).then(setDecided));
  const list = (values: readonly string[]) => values.length > 0 && <Text value={values.join(', ')} />;

  return (
    <Card
      title={<Text value={tool} mono />}
      description={
        <>
          <Text value={callerName ?? caller ?? 'A caller without authentication'} /> asked{' '}
          <Time value={Date.parse(request.createdAt)} relative />
        </>
      }
    >
      <CodeBlock value={request.argumentsText} label="arguments" />
      <Facts
        items={[
          ['Caller', callerName && caller && <Text value={caller} mono />],
          ['Issuer', issuer && <Text value={issuer} />],
          ['Profile', profile && <Text value={profile} />],
          ['Policy', list(policies)],
          ['Needs', list(by)],
          ['Approved by', list(approvedBy)],
          ['Expires', <Time key="time" value={Date.parse(request.expiresAt)} relative />],
          ['Request', <Text key="id" value={id} mono />],
        ]}
      />
      <ActionError error={error} />
      <div class="approval-decision">
        {decided ? (
          <Outcome {...decided} />
        ) : isPending || busy ? (
          <>
            <TextField
              label="Reason (optional)"
              placeholder="If you reject, the caller sees this"
              maxLength={1000}
              value={reason}
              onChange={setReason}
            />
            <Button icon={X} busy={busy} onClick={decide('reject')}>
              Reject
            </Button>
            <Button icon={Check} variant="primary" busy={busy} onClick={decide('approve')}>
              Approve
            </Button>
          </>
        ) : (
          <Notice title="No longer pending">Someone else has decided it, or it has expired.</Notice>
        )}
      </div>
    </Card>
  );
}

function Outcome({ state, by }: Decision): VNode {
  const ref = useRef<HTMLDivElement>(null);
  // The button that had the focus is gone.
  useLayoutEffect(() => ref.current?.focus({ preventScroll: true }), []);
  return (
    <div ref={ref} tabIndex={-1} class="approval-outcome">
      {state === 'rejected' ? (
        <Notice role="status" title="Rejected">
          The caller is told when they ask again.
        </Notice>
      ) : (
        <Notice role="status" tone="ok" title="Approved">
          {state === 'pending' ? (
            <Text value={`It still needs: ${by.join(', ')}.`} />
          ) : (
            'The call can run once.'
          )}
        </Notice>
      )}
    </div>
  );
}
