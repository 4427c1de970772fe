// Light or dark: the system's choice, until the person makes their own.
import { createSignal, type Signal } from './signal.js';

export type Theme = 'light' | 'dark';

const KEY = 'flowforge-theme';
const system = matchMedia('(prefers-color-scheme: dark)');
const systemTheme = (): Theme => (system.matches ? 'dark' : 'light');

/** A browser that blocks storage throws, and the choice then lasts until the page is closed. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

let chosen = withStorage((storage) => storage.getItem(KEY));

export const theme: Signal<Theme> = createSignal(systemTheme());

function apply(): void {
  const current = chosen === 'light' || chosen === 'dark' ? chosen : systemTheme();
  document.documentElement.dataset.theme = current;
  theme.set(current);
}

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  const next = theme.get() === 'dark' ? 'light' : 'dark';
  chosen = next === systemTheme() ? null : next;
  withStorage((storage) => (chosen ? storage.setItem(KEY, chosen) : storage.removeItem(KEY)));
  apply();
}

system.addEventListener('change', apply);
apply();
