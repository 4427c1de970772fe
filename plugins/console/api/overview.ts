// The routes of the Overview page. They are two, so that the sources can be seen while the store is down.
import { type Class, inject, Route, type RouteContext, Site } from 'flowforge-mcp';
import { Api } from './api.js';
import { readQuery } from './call-query.js';
import { type CallHistory, RANGES } from './calls-types.js';
import type { HostList, Hosts, Overview } from './overview-types.js';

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
        this.history.page({ kind: 'call' }, { limit: 1 }),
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
    @inject(Site) private readonly site: Site,
    @inject('history:hosts') private readonly hosts: Hosts,
  ) {}

  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'read', async (): Promise<HostList> => {
      const hosts = await this.hosts.running();
      const isHttp = hosts.some(({ isSelf, transport }) => isSelf && transport === 'http');
      return { hosts, endpointUrl: isHttp ? this.site.endpointUrl : undefined };
    });
  }
}

export const overviewRoutes: Class[] = [ShowOverview, ListHosts];
