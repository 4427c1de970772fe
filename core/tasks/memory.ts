import type { Medium } from './local-store.js';

export function inMemory(): Medium {
  const texts = new Map<string, string>();
  return {
    self: 'memory',
    isDurable: false,
    inherit: async () => [],
    peek: async () => undefined,
    read: async (id) => texts.get(id) ?? '',
    write: async (id, text) => void texts.set(id, text),
    remove: async (id) => void texts.delete(id),
    close: async () => texts.clear(),
  };
}
