// The routes of the Calls page: a filtered page, its export, and one call with its arguments and result.
import { type Class, Inventory, inject, Route, type RouteContext } from 'flowforge-mcp';
import { Api, ApiError, type ConsoleUser } from './api.js';
import { readFilter, readQuery } from './call-query.js';
import { fieldsOf, listOf, payloadsOf, seenBy, summaryOf } from './call-views.js';
import type { CallDetail, CallHistory, CallLookup, Choices, RecordedCall } from './calls-types.js';

const PAGE_ROWS = 50;
const MAX_CHOICES = 200;

class CallRoute {
  constructor(
    @inject(Api) protected readonly api: Api,
    @inject(Inventory) protected readonly inventory: Inventory,
    @inject('history:calls') protected readonly history: CallHistory,
  ) {}
}

@Route({ method: 'GET', path: '/console/api/calls', public: true })
class ListCalls extends CallRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'read', async (user) => {
      const { cursor } = readQuery(request);
      return listOf(user, await this.history.page(readFilter(request), { limit: PAGE_ROWS, cursor }));
    });
  }
}

@Route({ method: 'GET', path: '/console/api/calls/newer', public: true })
class CheckForNewer extends CallRoute {
  /** What a live list polls, since a page with rare filters may search the whole history. */
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'read', async () => {
      const { rows, hasMore } = await this.history.newer(readFilter(request), readQuery(request).head ?? '');
      return { hasNewer: hasMore || rows.length > 0 };
    });
  }
}

@Route({ method: 'GET', path: '/console/api/calls/choices', public: true })
class ListChoices extends CallRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'read', async (): Promise<Choices> => {
      const { tools, callers } = await this.history.usage();
      const busiest = (names: string[]) => [...new Set(names)].slice(0, MAX_CHOICES).sort();
      return {
        callers: busiest(callers.map(({ caller, callerName }) => callerName ?? caller)),
        tools: busiest(tools.map(({ tool }) => tool)),
        sources: busiest(tools.flatMap(({ plugin }) => plugin ?? [])),
        profiles: await this.inventory.profiles(),
      };
    });
  }
}

@Route({ method: 'GET', path: '/console/api/calls/export', public: true })
class ExportCalls extends CallRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'read', async (user) => {
      const filter = readFilter(request);
      // A bad filter or a store that is down gives an error here, rather than a file that breaks off.
      await this.history.page(filter, { limit: 1 });
      const csv = ReadableStream.from(this.history.csv(filter, { edit: (line) => seenBy(user, line) }));
      ctx.audit({ action: 'export-calls', filter: new URL(request.url).search.slice(1) || undefined });
      return new Response(csv.pipeThrough(new TextEncoderStream()), {
        headers: {
          'content-type': 'text/csv; charset=utf-8',
          'content-disposition': 'attachment; filename="calls.csv"',
        },
      });
    });
  }
}

@Route({ method: 'GET', path: '/console/api/calls/one', public: true })
class ShowCall extends CallRoute {
  /** Takes a row's `id`, or a `requestId` for that request's latest line. */
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'read', async (user): Promise<CallLookup> => {
      const { requestId, id = (await this.latest(requestId))?.id } = readQuery(request);
      const record = id === undefined ? undefined : await this.history.get(id);
      return { found: record && (await this.detailOf(user, record)) };
    });
  }

  private async latest(requestId: string | undefined) {
    return requestId ? (await this.history.page({ requestId }, { limit: 1 })).rows[0] : undefined;
  }

  private async detailOf(user: ConsoleUser, record: RecordedCall): Promise<CallDetail> {
    const { row } = record;
    const [parent, inner, lines] = await Promise.all([
      this.latest(row.parent),
      this.history.page({ parent: row.requestId }, { limit: PAGE_ROWS }),
      this.history.page({ requestId: row.requestId }, { limit: PAGE_ROWS }),
    ]);
    return {
      call: summaryOf(user, row),
      fields: fieldsOf(row),
      parent: parent && summaryOf(user, parent),
      inner: listOf(user, inner),
      related: lines.rows.filter(({ id }) => id !== row.id).map((line) => summaryOf(user, line)),
      hasPayloads: Object.values(payloadsOf(record)).some(Boolean),
      keepsPayloads: this.history.keepsPayloads,
    };
  }
}

@Route({ method: 'GET', path: '/console/api/calls/payloads', public: true })
class ShowPayloads extends CallRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'payloads', async () => {
      const { id } = readQuery(request);
      const record = id && (await this.history.get(id));
      if (!record) throw new ApiError(404, 'The history has no such call. It may have expired.');
      ctx.audit({ action: 'read-payloads', target: record.row.requestId });
      return payloadsOf(record);
    });
  }
}

export const callRoutes: Class[] = [
  ListCalls,
  CheckForNewer,
  ListChoices,
  ExportCalls,
  ShowCall,
  ShowPayloads,
];
