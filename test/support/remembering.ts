import type { Plugin, Publication } from 'flowforge-mcp';
import { vi } from 'vitest';
import { source } from './test-host.js';

/** A plugin that serves `remembered`, until the host has it refreshed. It then awaits `start`, and publishes `fresh`. */
export function remembering(
  remembered: Publication,
  fresh: Publication = remembered,
  start: (signal: AbortSignal) => unknown = () => {},
  more: Partial<Plugin> = {},
) {
  const refresh = vi.fn(async (signal: AbortSignal): Promise<void> => {
    await start(signal);
    publish(fresh);
  });
  const { plugin, publish, starts } = source('shop', { ...remembered, refresh }, more);
  return { plugin, publish, starts, refresh, goIdle: () => publish({ ...remembered, refresh }) };
}
