// A dialog whose one button makes a change, and the message of a change that has failed.
import type { VNode } from 'preact';
import { useAction } from '../action.js';
import { Button } from './button.js';
import { Dialog, DialogActions, type DialogProps } from './dialog.js';
import { Notice } from './states.js';
import { Text } from './text.js';

export function ActionError({ error }: { error: string | undefined }): VNode | null {
  if (!error) return null;
  return (
    <Notice tone="danger" role="alert">
      <Text value={error} />
    </Notice>
  );
}

/** Unless it `staysOpen`, it closes when `onSubmit` resolves. It shows why if that rejects. */
export function FormDialog(
  props: DialogProps & {
    submit: string;
    danger?: boolean;
    staysOpen?: boolean;
    onSubmit(): Promise<unknown>;
  },
): VNode {
  const { submit, danger, staysOpen, onSubmit, children, ...dialog } = props;
  const { busy, error, run } = useAction();
  const send = (event: Event) => {
    event.preventDefault();
    void run(() => onSubmit().then(() => staysOpen || dialog.onClose()));
  };
  return (
    <Dialog {...dialog}>
      <form class="stack" onSubmit={send}>
        {children}
        <ActionError error={error} />
        <DialogActions>
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button type="submit" variant={danger ? 'danger' : 'primary'} busy={busy}>
            {submit}
          </Button>
        </DialogActions>
      </form>
    </Dialog>
  );
}
