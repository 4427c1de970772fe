import { definePlugin, Param, Service, Tool, z } from 'flowforge-mcp';
import { expect, it } from 'vitest';
import { about, classTool, hostOf } from '../support/class-tool.js';

it('inherits parameters, renames them on the wire and makes a fresh instance for each call', async () => {
  class Base {
    @Param(z.string().describe('Who.')) who!: string;
  }
  @Tool(about('probe'))
  class Probe extends Base {
    @Param(z.string(), 'Which run.', { name: 'run' }) runName!: string;
    calls = 0;
    run() {
      return [this.who, this.runName, ++this.calls];
    }
  }
  const host = await hostOf([Probe]);
  await host.call('probe', { who: 'a', run: 'b' });
  expect((await host.call('probe', { who: 'c', run: 'd' })).text).toBe('["c","d",1]');
  const [listing] = (await host.client.listTools()).tools;
  expect(listing).toHaveProperty('inputSchema.properties.who.description', 'Who.');
  expect(listing).not.toHaveProperty('annotations');
});

@Tool(about('probe'))
class Initialized {
  @Param(z.number(), 'How many.') limit = 5;
  run() {}
}

it.each([
  [/Initialized \(.*decorators.test.ts:\d+\).*\.default\(/, Initialized],
  [/name: 'run'/, classTool({ run: z.string() })],
  [/Unknown key "scope". Did you mean "scopes"/, classTool({}, undefined, { scope: ['a'] } as never)],
  [/listed under prompts but has no @Prompt/, definePlugin({ name: 'p', prompts: [classTool()] })],
  [/provides nothing/, definePlugin({ name: 'p' })],
  [/requires flowforge-mcp >=99/, definePlugin({ name: 'p', requires: '>=99', tools: [classTool()] })],
])('refuses at startup: %s', async (message, plugin) => {
  await expect(hostOf([plugin])).rejects.toThrow(message);
});

it('explains a decorator in the wrong place', () => {
  class Misplaced {}
  expect(() => Reflect.apply(Service, undefined, [Misplaced])).toThrow('with parentheses');
  expect(() => Param(z.string())(Misplaced, 'id')).toThrow(/Misplaced.*plain property/);
});
