// The Prometheus metrics of `http.metrics`.
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Runtime } from '../../protocol/runtime.js';

const CALL_LABELS = ['kind', 'plugin', 'name'];
const TASK_LABELS = ['plugin', 'name'];

/** Gives the handler of `/metrics`. Labels come from the catalog, never from what a client sent. */
export function collectMetrics(
  runtime: Runtime,
  sessions: { readonly size: number },
): () => Promise<Response> {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const metric = (name: string, help: string, labelNames: string[] = []) => ({
    name,
    help,
    labelNames,
    registers: [registry],
  });
  const calls = new Counter(
    metric('flowforge_mcp_calls_total', 'Calls and refusals.', [...CALL_LABELS, 'outcome']),
  );
  const durations = new Histogram({
    ...metric('flowforge_mcp_call_duration_seconds', 'How long calls took.', CALL_LABELS),
    buckets: [0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
  });
  const tasksEnded = new Counter(
    metric('flowforge_mcp_tasks_total', 'Tasks that have ended.', [...TASK_LABELS, 'outcome']),
  );
  const taskDurations = new Histogram({
    ...metric('flowforge_mcp_task_duration_seconds', 'How long tasks took, with their waits.', TASK_LABELS),
    buckets: [0.5, 2.5, 10, 60, 300, 1800, 3600],
  });
  const tasks = new Gauge(metric('flowforge_mcp_tasks', 'Unfinished tasks in this process.'));
  const open = new Gauge(metric('flowforge_mcp_sessions', 'Open sessions.'));
  const up = new Gauge(
    metric('flowforge_mcp_plugin_up', 'Whether a plugin has started and is healthy.', ['plugin']),
  );
  const withheldTools = new Gauge(
    metric('flowforge_mcp_withheld_tools', 'Tools that a plugin has, and that are not served.', [
      'plugin',
      'rule',
    ]),
  );
  const reloadFailures = new Counter(metric('flowforge_mcp_reload_failures_total', 'Reloads that failed.'));
  const reloadOk = new Gauge(
    metric('flowforge_mcp_last_reload_successful', 'Whether the last reload succeeded; 1 before the first.'),
  );

  runtime.audit.listeners.push(({ outcome, reason, task, route, durationMs }, entry) => {
    if (route && !reason) return;
    const seconds = durationMs / 1000;
    const [plugin, name] = [entry?.owner.name ?? '', entry?.listing.name ?? ''];
    if (task && outcome !== 'task_started') {
      tasksEnded.inc({ plugin, name, outcome });
      taskDurations.observe({ plugin, name }, seconds);
      return;
    }
    const kind = entry?.kind ?? '';
    calls.inc({ kind, plugin, name, outcome });
    if (entry && !reason) durations.observe({ kind, plugin, name }, seconds);
  });
  return async () => {
    const { sources, lastReload } = await runtime.control.status();
    // A reload may have removed plugins.
    for (const one of [up, withheldTools, reloadFailures]) one.reset();
    for (const { name: plugin, state, withheld } of sources) {
      up.set({ plugin }, Number(state === 'up'));
      const tools = withheld.filter(({ kind }) => kind === 'tool');
      if (tools.length === 0) withheldTools.set({ plugin }, 0);
      for (const { rule } of tools) withheldTools.inc({ plugin, rule });
    }
    reloadFailures.inc(runtime.control.failedReloads);
    reloadOk.set(Number(lastReload?.ok ?? true));
    tasks.set(runtime.tasks.size);
    open.set(sessions.size);
    return new Response(await registry.metrics(), { headers: { 'content-type': registry.contentType } });
  };
}
