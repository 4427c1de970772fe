import type { Model } from '../../../../plugins/flowforge/api/types.js';
import { type Handlers, now, where } from '../workspace.js';

export const serverRoutes = {
  getHealth: () => ({ status: 'healthy', version: 'stand-in', database: 'unknown', redis: 'unknown' }),
  getStats({ runs, functions, events }) {
    const count = (status: Model<'RunStatus'>) => where(runs, { status }).length;
    const today = events.filter((event) => event.received_at >= now().slice(0, 10));
    return {
      runs: {
        total: runs.length,
        completed: count('completed'),
        failed: count('failed'),
        running: count('running'),
      },
      functions: { total: functions.length, active: where(functions, { is_active: true }).length },
      events: { today: today.length, total: events.length },
      queue: { pending: count('pending'), running: count('running'), scheduled: 0 },
    };
  },
  // The stand-in calls no model.
  getUsageSummary: () => ({
    summary: {
      total_requests: 0,
      total_tokens: 0,
      prompt_tokens: 0,
      completion_tokens: 0,
      total_cost_usd: 0,
      avg_latency_ms: 0,
      period_start: null,
      period_end: null,
    },
  }),
} satisfies Handlers;
