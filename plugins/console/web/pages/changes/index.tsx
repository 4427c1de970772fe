// The Changes page: what differs from the lock file, and the commands that accept it.
import { LockKeyhole, LockKeyholeOpen, ShieldCheck } from 'lucide-preact';
import type { VNode } from 'preact';
import type { LockChange, LockChanges } from '../../../api/tools-types.js';
import {
  Card,
  CodeBlock,
  Empty,
  Loaded,
  Notice,
  PageHeader,
  Segmented,
  Text,
} from '../../components/index.js';
import { useData } from '../../data.js';
import { formatNumber, plural } from '../../format.js';
import { useQuery } from '../../router.js';
import { Change, TYPES } from './change.js';

export function ChangesPage(): VNode {
  const state = useData<LockChanges>('changes', undefined, { everyMs: 10_000 });
  return (
    <>
      <PageHeader
        title="Changes"
        description="What differs from the lock file. Read each change before you accept it."
      />
      <Loaded state={state}>
        {(data) => (data.state === 'locked' ? <Review {...data} /> : <NoLock {...data} />)}
      </Loaded>
    </>
  );
}

/** The number beside the page's link. */
export function useChangesCount(): number | undefined {
  return useData<LockChanges>('changes', undefined, { everyMs: 60_000 }).data?.total || undefined;
}

function NoLock({ state, command }: LockChanges): VNode {
  return (
    <Card>
      {state === 'off' ? (
        <Empty title="The lock is off" icon={LockKeyholeOpen}>
          <p>
            The config has <code>lock: off</code>, so a new or changed tool is served without review.
          </p>
        </Empty>
      ) : (
        <Empty title="There is no lock file yet" icon={LockKeyhole}>
          <p>
            A lock file records every listing. From then on, a tool that a server adds or changes is withheld
            until you accept it. Make one, and reload the host:
          </p>
          <CodeBlock value={command} label="the command" />
        </Empty>
      )}
    </Card>
  );
}

function Review(data: LockChanges): VNode {
  const { changes, unread, reloadCommand, file } = data;
  return (
    <>
      {reloadCommand && (
        <Notice tone="accent" title="The lock file has changed since this host read it">
          <div class="stack tight">
            <p>What it now accepts is served after a reload.</p>
            <CodeBlock value={reloadCommand} label="the reload command" />
          </div>
        </Notice>
      )}
      {unread.map(({ plugin, reason }) => (
        <Notice
          key={plugin + reason}
          tone="warn"
          title={<Text value={`${plugin} could not be compared in full`} />}
        >
          <Text value={reason} block />
        </Notice>
      ))}
      {changes.length > 0 ? (
        <ChangeList {...data} />
      ) : (
        <Card>
          <Empty
            title={unread.length > 0 ? 'Nothing else differs from the lock' : 'Nothing differs from the lock'}
            icon={ShieldCheck}
            tone={unread.length > 0 ? 'neutral' : 'ok'}
          >
            <Text value={file} mono />
          </Empty>
        </Card>
      )}
    </>
  );
}

function ChangeList({ changes, total, command }: LockChanges): VNode {
  const [query, setQuery] = useQuery();
  const ofType = (type: string) => changes.filter((change) => change.type === type);
  const types = Object.entries(TYPES).filter(([type]) => ofType(type).length > 0);
  // A link may name a type whose changes have since been accepted.
  const chosen = types.find(([type]) => type === query.type)?.[0] ?? '';
  const options = [
    ['', `All ${changes.length}`] as const,
    ...types.map(([type, { label }]) => [type, `${label} ${ofType(type).length}`] as const),
  ];
  return (
    <>
      <Card
        title={summaryOf(changes, total)}
        description="Once you have read each change, this accepts all of them."
      >
        <CodeBlock value={command} label="the command that accepts everything" />
      </Card>
      {total > changes.length && (
        <Notice tone="warn" title={`Only the first ${formatNumber(changes.length)} are shown`}>
          Add <code>--check</code> to that command to read them all.
        </Notice>
      )}
      {types.length > 1 && (
        <div class="row">
          <Segmented
            label="Type of change"
            options={options}
            value={chosen}
            onChange={(type) => setQuery({ type })}
          />
        </div>
      )}
      {(chosen ? ofType(chosen) : changes).map((change) => (
        <Change key={`${change.plugin} ${change.kind} ${change.name}`} change={change} />
      ))}
    </>
  );
}

function summaryOf(changes: readonly LockChange[], total: number): string {
  const withheld = changes.filter(({ isWithheld }) => isWithheld).length;
  const isCounted = withheld > 0 && total === changes.length;
  return `${plural(total, 'change')} to review${isCounted ? `, ${formatNumber(withheld)} withheld` : ''}`;
}
