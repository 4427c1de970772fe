// The routes of the Overview page. They are two, so that the sources can be seen while the store is down.
import { type Class, Inventory, inject, Route, type RouteContext, Site } from 'flowforge-mcp';
import { Api, type ConsoleUser } from './api.js';
import { readQuery } from './call-query.js';
import { type CallHistory, RANGES } from './calls-types.js';
import type { HostList, Hosts, Overview, RunningHost, Source } from './overview-types.js';

const TOP = 8;

@Route({ method: 'GET', path: '/console/api/overview', public: true })
class ShowOverview {
  constructor(
    @inject(Api) private readonly api: Api,
    @inject('history:calls') private readonly history: CallHistory,
  ) {}

  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'read', async (): Promise<Overview> => {
      const { since = Date.now() - RANGES['24h'] } = readQuery(request);
      const [timeline, { tools, callers }, latest] = await Promise.all([
        this.history.timeline({ since }),
        this.history.usage({ since }),
        this.history.page({ counted: true }, { limit: 1 }),
      ]);
      return {
        timeline,
        tools: tools.slice(0, TOP),
        callers: callers.slice(0, TOP),
        hasCalls: latest.rows.length > 0,
      };
    });
  }
}

@Route({ method: 'GET', path: '/console/api/hosts', public: true })
class ListHosts {
  constructor(
    @inject(Api) private readonly api: Api,
    @inject(Inventory) private readonly inventory: Inventory,
    @inject(Site) private readonly site: Site,
    @inject('history:hosts') private readonly hosts: Hosts,
  ) {}

  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'read', async (user): Promise<HostList> => {
      const hosts = await this.seenBy(user, await this.hosts.running());
      const isHttp = hosts.some(({ isSelf, transport }) => isSelf && transport === 'http');
      return { hosts, endpointUrl: isHttp ? this.site.endpointUrl : undefined };
    });
  }

  /** Without others' payloads, and without what a source has listed only to others. */
  private async seenBy({ ctx, can }: ConsoleUser, hosts: readonly RunningHost[]): Promise<RunningHost[]> {
    const withholds = hosts.some(({ sources }) => sources.some(({ withheld }) => withheld.length > 0));
    const { tools = [], personal = [] } = withholds ? await this.inventory.tools(ctx) : {};
    const seen = (source: Source): Source => {
      const stderr = source.stderrMayHavePayloads && !can('payloads') ? [] : source.stderr;
      if (!personal.includes(source.name)) return { ...source, stderr };
      const withheld = tools
        .filter(({ plugin, state }) => plugin === source.name && state === 'withheld')
        .map(({ name, reason = '' }) => ({ kind: 'tool', name, reason }));
      return { ...source, stderr, withheld };
    };
    return hosts.map((host) => ({ ...host, sources: host.sources.map(seen) }));
  }
}

export const overviewRoutes: Class[] = [ShowOverview, ListHosts];
