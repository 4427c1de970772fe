// The blocked callers, with the buttons that block and unblock one.
import { Ban } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { BlockView } from '../../../api/access-types.js';
import { post } from '../../api.js';
import {
  Button,
  Card,
  type Column,
  Empty,
  FormDialog,
  Table,
  Text,
  TextField,
  Time,
  toast,
  visible,
} from '../../components/index.js';
import { useSession } from '../../session.js';

const COLUMNS: Column<BlockView>[] = [
  { header: 'Caller', primary: true, cell: ({ caller }) => <Text value={caller} /> },
  { header: 'Blocked', fit: true, cell: ({ blockedAt }) => <Time value={Date.parse(blockedAt)} relative /> },
];

export function Blocks({ blocks }: { blocks?: readonly BlockView[] }): VNode {
  const { can } = useSession();
  const [isBlocking, setBlocking] = useState(false);
  const [unblocking, setUnblocking] = useState<string>();
  if (!blocks)
    return (
      <Card title="Blocked callers">
        <Empty title="Blocks are off" icon={Ban}>
          <p>
            They need <code>auth</code> and <code>store</code> in the config.
          </p>
        </Empty>
      </Card>
    );

  const unblock: Column<BlockView> = {
    header: 'Action',
    hideHeader: true,
    fit: true,
    align: 'end',
    cell: ({ caller }) => (
      <Button small aria-label={`Unblock ${visible(caller)}`} onClick={() => setUnblocking(caller)}>
        Unblock
      </Button>
    ),
  };
  const block = (
    <Button icon={Ban} onClick={() => setBlocking(true)}>
      Block a caller
    </Button>
  );
  return (
    <Card
      flush
      title="Blocked callers"
      description="They are refused, whatever key or token they hold."
      actions={can.admin && block}
    >
      {blocks.length > 0 ? (
        <Table
          label="Blocked callers"
          columns={can.admin ? [...COLUMNS, unblock] : COLUMNS}
          rows={blocks.toReversed()}
          rowKey={({ caller }) => caller}
        />
      ) : (
        <Empty title="Nobody is blocked" icon={Ban} />
      )}
      {isBlocking && <BlockDialog onClose={() => setBlocking(false)} />}
      {unblocking && (
        <FormDialog
          title={<Text value={`Unblock ${unblocking}?`} />}
          submit="Unblock"
          onSubmit={() =>
            post('unblock', { caller: unblocking }).then(() => toast(`Unblocked ${unblocking}.`))
          }
          onClose={() => setUnblocking(undefined)}
        >
          <p>Their keys and tokens work again.</p>
        </FormDialog>
      )}
    </Card>
  );
}

function BlockDialog({ onClose }: { onClose(): void }): VNode {
  const [caller, setCaller] = useState('');
  const block = () => post('block', { caller }).then(() => toast(`Blocked ${caller.trim()}.`));
  return (
    <FormDialog title="Block a caller" submit="Block" danger onSubmit={block} onClose={onClose}>
      <TextField
        label="Caller"
        hint="A key's name, or a person's email or sub. A username does not match."
        placeholder="leaver@example.com"
        required
        autofocus
        value={caller}
        onChange={setCaller}
      />
      <p class="muted small">Their streams and tasks end, and the keys that they own are refused too.</p>
    </FormDialog>
  );
}
