// The managed keys, with the buttons that make and revoke them.
import { KeyRound, Plus } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { KeyView } from '../../../api/access-types.js';
import { post } from '../../api.js';
import {
  Badge,
  Button,
  Card,
  CodeBlock,
  type Column,
  Empty,
  FormDialog,
  Table,
  Text,
  TextField,
  Time,
  toast,
} from '../../components/index.js';
import { formatNumber } from '../../format.js';
import { href, useQuery } from '../../router.js';
import { useSession } from '../../session.js';
import { NewKeyDialog } from './new-key.js';

const MAX_ROWS = 100;
const EXAMPLE = 'store: ./flowforge.db\nauth: { type: api-key, managed: true }';
const STATES = {
  active: ['Active', 'ok'],
  blocked: ['Blocked', 'danger'],
  expired: ['Expired', 'warn'],
  revoked: ['Revoked', 'neutral'],
} as const;

function when(time: string | null): VNode {
  return time ? <Time value={Date.parse(time)} relative /> : <span class="muted">Never</span>;
}

const COLUMNS: Column<KeyView>[] = [
  {
    header: 'Name',
    primary: true,
    cell: ({ name }) => (
      <a class="access-name" href={href('/calls', { caller: name })}>
        <Text value={name} />
      </a>
    ),
  },
  { header: 'Scopes', cell: ({ scopes }) => <Text value={scopes.join(' ')} mono /> },
  {
    header: 'Owner',
    cell: ({ owner }) => (owner ? <Text value={owner} /> : <span class="muted">None</span>),
  },
  { header: 'Last used', fit: true, cell: ({ lastUsedAt }) => when(lastUsedAt) },
  { header: 'Expires', fit: true, cell: (key) => key.state !== 'revoked' && when(key.expiresAt) },
];

function stateColumn(blocked: readonly string[]): Column<KeyView> {
  const cell = ({ name, owner, state }: KeyView) => {
    const isBlocked =
      state === 'active' && [name, owner, owner?.toLowerCase()].some((one) => one && blocked.includes(one));
    const [label, tone] = STATES[isBlocked ? 'blocked' : state];
    return (
      <Badge tone={tone} dot>
        {label}
      </Badge>
    );
  };
  return { header: 'State', fit: true, cell };
}

export function Keys(props: {
  keys?: readonly KeyView[];
  configKeys: readonly string[];
  blocked: readonly string[];
}): VNode {
  const { keys, configKeys, blocked } = props;
  const { can } = useSession();
  const [{ q = '' }, setQuery] = useQuery();
  const [isAdding, setAdding] = useState(false);
  const [revoking, setRevoking] = useState<string>();
  if (!keys)
    return (
      <Card title="Keys">
        <Empty title="Managed keys are off" icon={KeyRound}>
          <p>With this in the config, you can make and revoke keys here.</p>
          <CodeBlock value={EXAMPLE} label="the example" />
        </Empty>
      </Card>
    );

  const matching = keys
    .filter(({ name, owner, scopes }) =>
      [name, owner, ...scopes].join(' ').toLowerCase().includes(q.toLowerCase()),
    )
    .reverse()
    .sort((one, other) => Number(other.state === 'active') - Number(one.state === 'active'));
  const revoke: Column<KeyView> = {
    header: 'Action',
    hideHeader: true,
    fit: true,
    align: 'end',
    cell: ({ name, state }) =>
      state === 'active' && (
        <Button small aria-label={`Revoke ${name}`} onClick={() => setRevoking(name)}>
          Revoke
        </Button>
      ),
  };
  const add = (
    <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
      Create key
    </Button>
  );
  return (
    <Card
      flush
      title="Keys"
      description={
        <Text
          value={
            configKeys.length > 0
              ? `Also in the config: ${configKeys.join(', ')}`
              : 'For programs that call this host.'
          }
        />
      }
      actions={can.admin && add}
    >
      {(keys.length > 10 || q) && (
        <div class="access-search">
          <TextField
            type="search"
            label="Find a key"
            placeholder="Name, owner or scope"
            value={q}
            onChange={(value) => setQuery({ q: value }, { replace: true })}
            hint={matching.length > MAX_ROWS && `Showing ${MAX_ROWS} of ${formatNumber(matching.length)}.`}
          />
        </div>
      )}
      {matching.length > 0 ? (
        <Table
          label="Keys"
          columns={[...COLUMNS.toSpliced(1, 0, stateColumn(blocked)), ...(can.admin ? [revoke] : [])]}
          rows={matching.slice(0, MAX_ROWS)}
          rowKey={({ name, createdAt, state }) => `${name} ${createdAt} ${state}`}
        />
      ) : (
        <Empty title={q ? 'No key matches' : 'No managed keys yet'} icon={KeyRound} />
      )}
      {isAdding && <NewKeyDialog onClose={() => setAdding(false)} />}
      {revoking && (
        <FormDialog
          title={<Text value={`Revoke ${revoking}?`} />}
          submit="Revoke"
          danger
          onSubmit={() => post('keys/revoke', { name: revoking }).then(() => toast(`Revoked ${revoking}.`))}
          onClose={() => setRevoking(undefined)}
        >
          <p>Whatever uses this key stops working, and its running tasks end. This cannot be undone.</p>
        </FormDialog>
      )}
    </Card>
  );
}
