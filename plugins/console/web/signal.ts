// A value outside any component, which components can follow.
import { useLayoutEffect, useState } from 'preact/hooks';

export interface Signal<T> {
  readonly listeners: Set<() => void>;
  get(): T;
  set(value: T): void;
}

export function createSignal<T>(initial: T): Signal<T> {
  const listeners = new Set<() => void>();
  let current = initial;
  return {
    listeners,
    get: () => current,
    set(value) {
      current = value;
      for (const listener of listeners) listener();
    },
  };
}

export function useSignal<T>(signal: Signal<T>): T {
  const [, setSeen] = useState(signal.get);
  useLayoutEffect(() => {
    const update = () => setSeen(signal.get);
    update();
    signal.listeners.add(update);
    return () => void signal.listeners.delete(update);
  }, [signal]);
  return signal.get();
}
