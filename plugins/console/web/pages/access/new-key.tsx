// The dialog that makes a key, and then shows it once.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { NewKey } from '../../../api/access-types.js';
import { post } from '../../api.js';
import {
  Button,
  CodeBlock,
  Dialog,
  DialogActions,
  FormDialog,
  Notice,
  Select,
  Text,
  TextField,
} from '../../components/index.js';

const LIFETIMES = [
  ['7d', 'In 7 days'],
  ['30d', 'In 30 days'],
  ['90d', 'In 90 days'],
  ['365d', 'In a year'],
  ['', 'Never'],
] as const;

export function NewKeyDialog({ onClose }: { onClose(): void }): VNode {
  const [name, setName] = useState('');
  const [scopes, setScopes] = useState('');
  const [expires, setExpires] = useState('90d');
  const [made, setMade] = useState<NewKey>();
  if (made)
    return (
      <Dialog title={<Text value={`The key ${made.name}`} />} onClose={onClose}>
        <Notice tone="warn" title="Copy it now">
          Only its hash is stored, so it cannot be shown again.
        </Notice>
        <CodeBlock value={made.secret} label="the key" />
        <DialogActions>
          <Button variant="primary" onClick={onClose}>
            Done
          </Button>
        </DialogActions>
      </Dialog>
    );

  const create = async () =>
    setMade(
      await post<NewKey>('keys', { name: name.trim(), scopes: [scopes], expires: expires || undefined }),
    );
  return (
    <FormDialog title="Create a key" submit="Create" staysOpen onSubmit={create} onClose={onClose}>
      <TextField
        label="Name"
        hint="The caller's name in the history."
        placeholder="nightly-report"
        required
        autofocus
        value={name}
        onChange={setName}
      />
      <TextField
        label="Scopes"
        hint="What it may use, separated by spaces."
        placeholder="orders:read"
        required
        value={scopes}
        onChange={setScopes}
      />
      <Select label="Expires" options={LIFETIMES} value={expires} onChange={setExpires} />
      <p class="muted small">
        The key counts as you: it cannot approve your calls, and a block of you blocks it too.
      </p>
    </FormDialog>
  );
}
