// A modal dialog and a side panel. Each is open for as long as it is rendered.
import { X } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { Button } from './button.js';
import { Toasts } from './toast.js';

export interface DialogProps {
  readonly title: ComponentChildren;
  /** Beside the title. */
  readonly actions?: ComponentChildren;
  readonly children: ComponentChildren;
  /** Called for Escape, the Close button and, for a panel, a click outside it. */
  onClose(): void;
}

function Modal({ title, actions, children, onClose, side }: DialogProps & { side?: true }): VNode {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const [dialog, opener] = [ref.current, document.activeElement];
    dialog?.showModal();
    return () => {
      dialog?.close();
      // One that a URL has opened has no opener.
      const next = opener?.isConnected && opener !== document.body ? opener : document.querySelector('h1');
      if (next instanceof HTMLElement) next.focus({ preventScroll: true });
    };
  }, []);

  return (
    <dialog
      ref={ref}
      class="dialog"
      data-side={side}
      aria-labelledby={id}
      onClose={(event) => event.currentTarget.isConnected && onClose()}
      onPointerDown={(event) => {
        const isOutside = event.target === ref.current && event.offsetX < 0;
        if (side && isOutside) onClose();
      }}
    >
      <div class="dialog-header">
        <h2 id={id}>{title}</h2>
        {actions}
        <Button variant="ghost" icon={X} label="Close" onClick={onClose} />
      </div>
      <div class="dialog-body stack">{children}</div>
      <Toasts />
    </dialog>
  );
}

export function Dialog(props: DialogProps): VNode {
  return <Modal {...props} />;
}

export function Panel(props: DialogProps): VNode {
  return <Modal {...props} side />;
}

/** The buttons at the end of a dialog or of its form. */
export function DialogActions({ children }: { children: ComponentChildren }): VNode {
  return <div class="dialog-actions">{children}</div>;
}
