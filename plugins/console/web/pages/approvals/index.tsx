// The Approvals page: the calls that wait for this person's decision.
import { CircleCheck, ShieldCheck } from 'lucide-preact';
import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { PendingApproval, PendingApprovals, PendingCount } from '../../../api/approvals-types.js';
import { Card, CodeBlock, Empty, Loaded, Notice, PageHeader } from '../../components/index.js';
import { useData } from '../../data.js';
import { useSession } from '../../session.js';
import { RequestCard } from './request.js';

const EXAMPLE = `policies:
  - name: deletes
    tools: ["*_delete*"]
    action: approve
    by: lead`;

export function ApprovalsPage(): VNode {
  const isOn = useSession().has.approvals;
  const state = useData<PendingApprovals>(isOn ? 'approvals' : undefined, {}, { everyMs: 3000 });
  return (
    <>
      <PageHeader
        title="Approvals"
        description="Calls that wait for your decision. An approved call runs once."
      />
      {isOn ? (
        <Loaded state={state}>{(pending) => <Requests {...pending} />}</Loaded>
      ) : (
        <Card>
          <Empty title="No policy asks for approval" icon={ShieldCheck}>
            <p>Add one to the config, and a second person decides before such a call runs.</p>
            <CodeBlock value={EXAMPLE} label="the example" />
          </Empty>
        </Card>
      )}
    </>
  );
}

function Requests({ requests, hasMore }: PendingApprovals): VNode {
  // A request that has ended keeps its place, so that no other one slides under the finger that is about to approve.
  const seen = useRef(new Map<string, PendingApproval>()).current;
  for (const request of requests) seen.set(request.id, request);
  const pending = new Set(requests.map(({ id }) => id));
  return (
    <div class="approvals stack">
      {[...seen.values()].map((request) => (
        <RequestCard key={request.id} request={request} isPending={pending.has(request.id)} />
      ))}
      {hasMore && <Notice>More are waiting. They appear as you decide these.</Notice>}
      {requests.length === 0 && (
        <Card>
          <Empty title="Nothing is waiting for you" icon={CircleCheck} tone="ok">
            <p>A request shows here if you have the scope that its policy names, and it is not your own.</p>
          </Empty>
        </Card>
      )}
    </div>
  );
}

/** The number beside the page's link. */
export function useApprovalsCount(): number | undefined {
  const path = useSession().has.approvals ? 'approvals/count' : undefined;
  return useData<PendingCount>(path, {}, { everyMs: 10_000 }).data?.count;
}
