import {
  type Class,
  createHost,
  definePlugin,
  inject,
  OPTIONS,
  type Plugin,
  Service,
  type Token,
  Tool,
  z,
} from 'flowforge-mcp';
import { beforeEach, describe, expect, it } from 'vitest';
import { about, classTool, hostOf } from '../support/class-tool.js';

let events: string[];
beforeEach(() => {
  events = [];
});

function service(name: string) {
  return {
    name,
    async init() {
      await new Promise(setImmediate);
      events.push(`init ${name}`);
    },
    dispose: () => void events.push(`dispose ${name}`),
  };
}

/** A tool that answers with what was injected. */
function needing(token: Token, name = 'probe') {
  @Tool(about(name))
  class Needy {
    constructor(@inject(token) readonly dependency: unknown) {}
    run() {
      return this.dependency;
    }
  }
  return Needy;
}

const plugin = (parts: Partial<Plugin>) => definePlugin({ name: 'p', ...parts });

describe('injection', () => {
  it('gives each plugin its own instance of a service', async () => {
    let made = 0;
    @Service()
    class Counter {
      id = ++made;
    }
    const host = await hostOf([[needing(Counter, 'a'), needing(Counter, 'b')], [needing(Counter, 'c')]]);
    const texts = await Promise.all(['a', 'b', 'c'].map(async (name) => (await host.call(name)).text));
    expect(texts).toEqual(['{"id":1}', '{"id":1}', '{"id":2}']);
  });

  it('inherits a constructor without type metadata', async () => {
    @Tool(about('probe'))
    class Child extends needing('word') {}
    const host = await hostOf([plugin({ tools: [Child], providers: [{ token: 'word', useValue: 'hi' }] })]);
    expect((await host.call('probe')).text).toBe('hi');
  });

  it('makes values, classes and factories, with the checked options', async () => {
    class Greeter {
      constructor(@inject('word') readonly word: string) {}
    }
    const use = plugin({
      options: z.object({ to: z.string(), end: z.string().default('!') }),
      tools: [needing('all')],
      providers: [
        { token: 'all', useFactory: async (resolve) => [resolve('greeter'), resolve(OPTIONS)] },
        { token: 'greeter', useClass: Greeter },
        { token: 'word', useValue: 'hi' },
      ],
    });
    const host = await hostOf([{ use, options: { to: 'you' } }]);
    expect((await host.call('probe')).text).toBe('[{"word":"hi"},{"to":"you","end":"!"}]');
    await expect(hostOf([{ use, options: { to: 'you', ned: '?' } }])).rejects.toMatchObject({
      code: 'config',
      message: expect.stringContaining('Unknown key "ned". Did you mean "end"?'),
    });
  });

  class Plain {}
  @Tool(about('probe'))
  class Untokened {
    constructor(readonly dependency: unknown) {}
    run() {}
  }
  const link = (token: string, next: string) => ({ token, useClass: needing(next) as Class });

  it.each<[RegExp, Partial<Plugin>]>([
    [/Needy .* needs Plain, which nothing provides. Mark Plain with @Service/, { tools: [needing(Plain)] }],
    [/needs "db", which nothing provides/, { tools: [needing('db')] }],
    [/Untokened .* parameter 1 has no token. Put @inject/, { tools: [Untokened] }],
    [
      /Circular dependency: "a" → "b" → "a"/,
      { tools: [classTool()], providers: [link('a', 'b'), link('b', 'a')] },
    ],
    [
      /Circular dependency/,
      { tools: [classTool()], providers: [{ token: 'a', useFactory: (resolve) => resolve('a') }] },
    ],
  ])('refuses at startup: %s', async (message, parts) => {
    await expect(hostOf([plugin(parts)])).rejects.toMatchObject({
      code: 'plugin',
      message: expect.stringMatching(message),
    });
  });

  it("keeps one plugin's providers from another", async () => {
    const owner = plugin({ tools: [needing('db', 'a')], providers: [{ token: 'db', useValue: 1 }] });
    await expect(hostOf([owner, [needing('db', 'b')]])).rejects.toThrow('needs "db"');
  });
});

describe('lifecycle', () => {
  const log = { level: 'silent' } as const;
  const providing = (name: string, parts: Partial<Plugin> = {}) =>
    plugin({
      name,
      tools: [classTool({}, undefined, { name })],
      providers: [{ token: name, useValue: service(name) }],
      ...parts,
    });

  it('starts dependencies first, each once, and disposes in reverse', async () => {
    @Service()
    class Store {
      constructor(@inject('pool') readonly pool: unknown) {
        Object.assign(this, service('store'));
      }
    }
    @Service()
    class Api {
      constructor(@inject(Store) readonly store: Store) {
        Object.assign(this, service('api'));
      }
    }
    const host = await createHost({
      log,
      providers: [{ token: 'pool', useValue: service('pool') }],
      plugins: [
        plugin({ tools: [needing(Api)], providers: [{ token: 'alias', useFactory: (get) => get(Api) }] }),
      ],
    });
    expect(events.splice(0)).toEqual(['init pool', 'init store', 'init api']);
    await host.close();
    expect(events).toEqual(['dispose api', 'dispose store', 'dispose pool']);
  });

  const broken = providing('bad', { tools: [classTool({}, undefined, { description: 'Short.' })] });

  it('starts nothing when a plugin is rejected', async () => {
    await expect(createHost({ log, plugins: [providing('good'), broken] })).rejects.toThrow(
      '"bad" was rejected',
    );
    expect(events).toEqual([]);
  });

  it("starts only the others with onInvalidPlugin: 'skip'", async () => {
    await (await createHost({ log, plugins: [broken, providing('good')], onInvalidPlugin: 'skip' })).close();
    expect(events).toEqual(['init good', 'dispose good']);
  });

  it.each([
    ['no database', () => Promise.reject(new Error('no database'))],
    ['limits.loadMs', () => new Promise(() => {})],
  ])('disposes of what had started when an init() fails: %s', async (cause, init) => {
    const plugins = [
      providing('good'),
      providing('bad', { providers: [{ token: 'db', useValue: { init } }] }),
    ];
    await expect(createHost({ log, plugins, limits: { loadMs: 100 } })).rejects.toThrow(
      new RegExp(`"db" failed to start: .*${cause}`),
    );
    expect(events).toEqual(['init good', 'dispose good']);
  });

  it('names both plugins that have one tool name, and rejects the later', async () => {
    const plugins = ['early', 'late'].map((name) => plugin({ name, tools: [classTool()] }));
    await expect(hostOf(plugins)).rejects.toThrow(/^Plugin "late" was rejected:.*early/s);
  });

  it('refuses two plugins with one name', async () => {
    await expect(hostOf([providing('a'), providing('b', { name: 'a' })])).rejects.toThrow(
      'has the same name',
    );
  });
});
