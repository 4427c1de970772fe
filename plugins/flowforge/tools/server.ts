// Tools for the server's health, statistics and model usage.
import { type Context, Param, Tool, z } from 'flowforge-mcp';
import { failure } from '../api/errors.js';
import type { Model } from '../api/types.js';
import { ApiHandler, reads } from '../handler.js';
import { jsonObject, wholeNumber } from '../params.js';

@Tool({
  name: 'flowforge_health_check',
  title: 'Check that FlowForge is up',
  description:
    "Check that the FlowForge server answers, and get the cause if it does not. 'healthy' says nothing about " +
    'the API key, the database or Redis: to test the key, call flowforge_list_functions.',
  ...reads(),
})
export class HealthCheck extends ApiHandler {
  async run(ctx: Context): Promise<string> {
    const { status } = await this.api.get(ctx, '/api/v1/health', {});
    if (status === 'healthy') return 'The FlowForge server is healthy';
    throw failure(`The server gives its status as ${JSON.stringify(status ?? null)}, so it is unhealthy`);
  }
}

@Tool({
  name: 'flowforge_get_stats',
  title: 'Get counts',
  description:
    'Count runs (total, completed, failed, running), functions (total, active), events (today in UTC, total) ' +
    "and the queue. The counts are always the server's default workspace's, whatever the key: for your own, " +
    'use flowforge_list_runs.',
  ...reads(),
  output: jsonObject,
})
export class GetStats extends ApiHandler {
  run(ctx: Context): Promise<Model<'Stats'>> {
    return this.api.get(ctx, '/api/v1/stats', {});
  }
}

@Tool({
  name: 'flowforge_get_usage',
  title: 'Get model usage and cost',
  description:
    "Sum the workspace's model calls over recent days: requests, tokens, cost in US dollars and mean " +
    'latency. For counts of runs and events, use flowforge_get_stats.',
  ...reads(),
  output: z.looseObject({ summary: jsonObject.nullish() }),
})
export class GetUsage extends ApiHandler {
  @Param(wholeNumber(1, 365).default(30), 'How many days back from now to cover.')
  days!: number;

  run(ctx: Context): Promise<Model<'UsageSummary'>> {
    return this.api.get(ctx, '/api/v1/usage/summary', { query: { days: this.days } });
  }
}
