import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import {
  type Context,
  definePlugin,
  Header,
  inject,
  NotFoundError,
  Notifier,
  Param,
  Prompt,
  Resource,
  reply,
  Tool,
  ToolError,
  z,
} from 'flowforge-mcp';

/** For hosts that run as a process. */
export const FIXTURE = fileURLToPath(import.meta.url);

const Probe = (name: string) =>
  Tool({
    name,
    description: `Runs the ${name} step of a protocol test. What it does is written in the test that calls it.`,
    annotations: { readOnlyHint: true },
  });

@Probe('echo')
class Echo {
  @Param(z.string().default(''), 'What to send back.') text!: string;
  @Param(z.int().default(1), 'How many times.') times!: number;
  @Param(z.int().default(0), 'How many milliseconds to wait first.') wait!: number;

  async run({ log }: Context) {
    if (this.wait) log.info('waiting');
    await sleep(this.wait);
    return this.text.repeat(this.times);
  }
}

@Probe('interview')
class Interview {
  @Param(z.string(), 'What to talk about.') topic!: string;

  async run(ctx: Context) {
    ctx.progress(1, 30);
    const agreed = await ctx.confirm(`Talk about ${this.topic}?`);
    ctx.progress(10, 30);
    const who = await ctx.elicit('Who are you?', z.object({ name: z.string() }));
    ctx.progress(20, 30);
    // The real clients drop a notification that they read together with the result.
    await sleep(100);
    return `${who?.name} ${agreed ? 'talks' : 'is silent'} about ${this.topic}`;
  }
}

@Probe('append')
class Append {
  @Param(z.record(z.string(), z.unknown()), 'An object with a list in it.') data!: Record<string, unknown>;

  async run(ctx: Context) {
    (this.data.list as string[]).push('added');
    return (await ctx.confirm('Keep it?')) && this.data;
  }
}

@Probe('whoami')
class WhoAmI {
  @Header('X-Tenant', z.coerce.number()) tenant!: number;

  run({ headers }: Context) {
    return { tenant: this.tenant, headers };
  }
}

@Probe('chatter')
class Chatter {
  run(ctx: Context) {
    for (const done of [1, 1, 0, 2]) ctx.progress(done, Number.NaN);
    for (const level of ['debug', 'warning', 'error'] as const) ctx.notify(level, `at ${level}`);
    return 'said';
  }
}

@Probe('announce')
class Announce {
  constructor(@inject(Notifier) private readonly notifier: Notifier) {}

  run() {
    this.notifier.resourceUpdated('files://other');
    this.notifier.resourceUpdated('files://readme');
    this.notifier.listChanged('tools');
  }
}

@Probe('media')
class Media {
  run() {
    return reply({
      content: [
        { type: 'audio', mimeType: 'audio/wav', data: 'AAAA' },
        { type: 'resource_link', name: 'readme', uri: 'files://readme' },
      ],
    });
  }
}

@Prompt({ name: 'count', description: 'Counts.' })
class Count {
  @Param(z.int(), 'Where to stop.', {
    complete: (typed, { args }) => Array.from({ length: 150 }, (_, n) => `${args.unit}:${typed}${n}`),
  })
  limit!: number;

  @Param(z.enum(['cats', 'cows', 'dogs']).default('cats'), 'What to count: cats, cows or dogs.')
  unit!: string;

  run() {
    if (this.limit < 0) throw new ToolError('Count upwards.');
    return `Count ${this.limit + 1} ${this.unit}.`;
  }
}

@Resource({ uri: 'files://readme', name: 'readme', mimeType: 'text/markdown' })
class Readme {
  run() {
    return '# Hello';
  }
}

@Resource({ uri: 'files://{name}', name: 'file' })
class File {
  @Param(z.string(), 'Name of the file.', { complete: (typed) => [`${typed}.txt`] }) name!: string;

  async run(ctx: Context) {
    if (this.name === 'gone') throw new NotFoundError('It is gone.');
    if (this.name === 'broken') throw new Error('the password is hunter2');
    if (this.name === 'private') return String(await ctx.confirm('Show it?'));
    return this.name === 'bytes' ? new Uint8Array([1, 2, 3]) : this.name;
  }
}

@Resource({ uri: 'p://items{?page,limit}', name: 'items' })
class Items {
  @Param(z.int().default(1), 'Which page.') page!: number;
  @Param(z.int().optional(), 'How many.') limit?: number;

  run() {
    return { page: this.page, limit: this.limit };
  }
}

export default definePlugin({
  name: 'fixture',
  tools: [Echo, Interview, Append, WhoAmI, Chatter, Announce, Media],
  prompts: [Count],
  resources: [Readme, File, Items],
});
