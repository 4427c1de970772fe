// Tools that send and read events, which start runs.
import { type Context, Param, type Reply, Tool, z } from 'flowforge-mcp';
import { notFound } from '../api/errors.js';
import { isAddressable } from '../api/ids.js';
import type { Model } from '../api/types.js';
import { ApiHandler, reads, writes } from '../handler.js';
import { NumberedList } from '../paging.js';
import { type JsonObject, jsonObject, optional, optionalText } from '../params.js';
import { listOutput, listReply, recordOutput, rows } from '../results.js';

const PAGE_SIZE = 100;
const MAX_EVENTS_SEARCHED = 1000;

@Tool({
  name: 'flowforge_send_event',
  title: 'Send an event',
  description:
    'Send an event to start the active function whose trigger value equals its name. At most one run ' +
    'starts: follow the returned run_id with flowforge_wait_for_run. With no match the event is stored and ' +
    'run_id is null; with several matches the call fails and nothing is stored.',
  ...writes({ openWorld: true }),
  output: recordOutput('event_id', 'run_id'),
})
export class SendEvent extends ApiHandler {
  @Param(z.string(), "Event name, matched exactly, e.g. 'order/created'.")
  name!: string;

  @Param(
    jsonObject.default({}),
    'Input for the run. An inline function fails without a non-empty `prompt` here.',
  )
  data!: JsonObject;

  // FlowForge answers a longer one with 500, which would read as several matching functions.
  @Param(
    optional(z.string().max(255)),
    "Your own key for the event, e.g. 'order-1042'. Reusing one fails with 409 and starts nothing, which " +
      'makes resending safe. Default: a new UUID.',
  )
  id?: string;

  run(ctx: Context): Promise<Model<'Event'>> {
    return this.api.post(ctx, '/api/v1/events', {
      body: { name: this.name, data: this.data, id: this.id },
      advice: {
        409: 'An event with this id was already sent, and nothing new started. See flowforge_get_event.',
        500: 'Several active functions may have this trigger: see flowforge_list_functions and keep one active.',
      },
    });
  }
}

@Tool({
  name: 'flowforge_list_events',
  title: 'List events',
  description:
    'List the events received, most recent first. Use it to see whether an event arrived and what it ' +
    'carried. run_id is always null here: find runs with flowforge_list_runs.',
  ...reads(),
  output: listOutput,
})
export class ListEvents extends NumberedList {
  @Param(optionalText, "Only events with exactly this name, e.g. 'order/created'. No wildcards.")
  name?: string;

  async run(ctx: Context): Promise<Reply> {
    const { events, total } = await this.api.get(ctx, '/api/v1/events', {
      query: { name: this.name, ...this.paging },
    });
    return listReply(this.pageOf(events, total));
  }
}

@Tool({
  name: 'flowforge_get_event',
  title: 'Get an event',
  description:
    "Get one event's name, data and times. `processed` only means that it was queued, and run_id is " +
    'always null here: see flowforge_list_runs for the outcome.',
  ...reads(),
  output: recordOutput('event_id', 'name'),
})
export class GetEvent extends ApiHandler {
  @Param(
    z.string(),
    "The event's `event_id` field, not its `id`, e.g. 'order-1042'. A run has it at trigger_data.event.id.",
  )
  event_id!: string;

  run(ctx: Context): Promise<Model<'Event'>> {
    // An ID with a slash, such as 'orders/1042', is valid but cannot be part of a route, so search the list for it.
    if (this.event_id && !isAddressable(this.event_id)) return this.findInList(ctx);
    return this.api.get(ctx, '/api/v1/events/{event_id}', {
      path: { event_id: this.event_id },
      advice: { 404: "Pass the event's event_id field, not its id." },
    });
  }

  private async findInList(ctx: Context): Promise<Model<'Event'>> {
    for (let page = 1; page * PAGE_SIZE <= MAX_EVENTS_SEARCHED; page++) {
      const { events } = await this.api.get(ctx, '/api/v1/events', { query: { page, page_size: PAGE_SIZE } });
      const event = rows(events).find(({ event_id }) => event_id === this.event_id);
      if (event) return event;
      if (events.length < PAGE_SIZE) break;
    }
    throw notFound(
      `FlowForge cannot address an event by the event_id ${JSON.stringify(this.event_id)}, and it is not among ` +
        `the latest ${MAX_EVENTS_SEARCHED}. Look for it by name with flowforge_list_events.`,
    );
  }
}
