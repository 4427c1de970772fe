import { setTimeout as sleep } from 'node:timers/promises';
import { type Context, definePlugin, inject, Notifier, Param, Resource, Tool, z } from 'flowforge-mcp';

const FILLER = 'It exists to test replicas behind a proxy, and it changes nothing.';

@Tool({ name: 'replica_echo', description: `Answer with the text, after a moment. ${FILLER}` })
class Echo {
  @Param(z.string(), 'What to answer.')
  text!: string;

  @Param(z.number().default(0), 'How many milliseconds to wait first.')
  ms!: number;

  async run() {
    await sleep(this.ms);
    return this.text;
  }
}

@Tool({ name: 'replica_ask', description: `Ask the user whether to go ahead. ${FILLER}` })
class Ask {
  async run(ctx: Context) {
    return (await ctx.confirm('Go ahead?')) ? 'went ahead' : 'stopped';
  }
}

@Tool({ name: 'replica_announce', description: `Announce that a page has changed. ${FILLER}` })
class Announce {
  @Param(z.string(), 'The name of the page.')
  page!: string;

  constructor(@inject(Notifier) private readonly notifier: Notifier) {}

  run() {
    this.notifier.resourceUpdated(`pages://${this.page}`);
    return 'announced';
  }
}

@Resource({ uri: 'pages://{page}', name: 'page' })
class Page {
  @Param(z.string(), 'The name of the page.')
  page!: string;

  run() {
    return this.page;
  }
}

export default definePlugin({ name: 'replica', tools: [Echo, Ask, Announce], resources: [Page] });
