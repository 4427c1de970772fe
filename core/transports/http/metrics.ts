// The Prometheus metrics of `http.metrics`.
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Runtime } from '../../protocol/runtime.js';

/** Gives the handler of `/metrics`. Labels come from the catalog, never from what a client sent. */
export function collectMetrics(
  runtime: Runtime,
  sessions: { readonly size: number },
): () => Promise<Response> {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  const calls = new Counter({
    name: 'flowforge_mcp_calls_total',
    help: 'Calls and refusals.',
    labelNames: ['kind', 'plugin', 'name', 'outcome'],
    registers,
  });
  const durations = new Histogram({
    name: 'flowforge_mcp_call_duration_seconds',
    help: 'How long calls took.',
    labelNames: ['kind', 'plugin', 'name'],
    buckets: [0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
    registers,
  });
  const tasksEnded = new Counter({
    name: 'flowforge_mcp_tasks_total',
    help: 'Tasks that have ended.',
    labelNames: ['plugin', 'name', 'outcome'],
    registers,
  });
  const taskDurations = new Histogram({
    name: 'flowforge_mcp_task_duration_seconds',
    help: 'How long tasks took, with their waits.',
    labelNames: ['plugin', 'name'],
    buckets: [0.5, 2.5, 10, 60, 300, 1800, 3600],
    registers,
  });
  const tasks = new Gauge({
    name: 'flowforge_mcp_tasks',
    help: 'Unfinished tasks in this process.',
    registers,
  });
  const open = new Gauge({ name: 'flowforge_mcp_sessions', help: 'Open sessions.', registers });
  const up = new Gauge({
    name: 'flowforge_mcp_plugin_up',
    help: 'Whether a plugin has started and is healthy.',
    labelNames: ['plugin'],
    registers,
  });

  runtime.audit.listeners.push(({ entry, outcome, reason, task }, seconds) => {
    const labels = {
      kind: entry?.kind ?? '',
      plugin: entry?.owner.name ?? '',
      name: entry?.listing.name ?? '',
    };
    if (task && outcome !== 'task_started') {
      const { plugin, name } = labels;
      tasksEnded.inc({ plugin, name, outcome });
      taskDurations.observe({ plugin, name }, seconds);
      return;
    }
    calls.inc({ ...labels, outcome });
    if (entry && !reason) durations.observe(labels, seconds);
  });
  return async () => {
    const plugins = await runtime.health.states();
    // A reload may have removed some.
    up.reset();
    for (const { name, state } of plugins) up.set({ plugin: name }, Number(state === 'up'));
    tasks.set(runtime.tasks.size);
    open.set(sessions.size);
    return new Response(await registry.metrics(), { headers: { 'content-type': registry.contentType } });
  };
}
