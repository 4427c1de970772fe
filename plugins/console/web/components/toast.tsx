// A short message that says how an action went.
import type { VNode } from 'preact';
import { createSignal, useSignal } from '../signal.js';
import type { Tone } from './layout.js';
import { Notice } from './states.js';
import { Text } from './text.js';

const shown = createSignal<{ message: string; tone: Tone } | undefined>(undefined);
let timer: number | undefined;

export function toast(message: string, tone: Tone = 'ok'): void {
  clearTimeout(timer);
  shown.set({ message, tone });
  timer = setTimeout(() => shown.set(undefined), tone === 'ok' ? 4000 : 10_000);
}

export function Toasts(): VNode {
  const current = useSignal(shown);
  return (
    <div class="toasts" aria-live="polite">
      {current && (
        <Notice tone={current.tone} role="status">
          <Text value={current.message} />
        </Notice>
      )}
    </div>
  );
}
