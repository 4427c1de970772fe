import { defineTool } from 'flowforge-mcp';
import { describe, expect, test } from 'vitest';
import { connectSecond, type Message, modern, session, startHttp, textOf } from '../support/clients.js';

const marked = (type: string, name: unknown) => ({ type, 'x-mcp-header': name });
const hostWith = (properties: Message) => {
  const input = { type: 'object', properties };
  const tool = defineTool({
    name: 'route',
    description: 'Gives its arguments back.',
    input,
    run: (args) => JSON.stringify(args),
  });
  return startHttp({ plugins: [{ use: [tool], preset: 'essential' }] });
};
const PROPERTIES = {
  region: marked('string', 'Region'),
  shard: marked('integer', 'Shard'),
  where: { type: 'object', properties: { isNear: marked('boolean', 'Near') } },
};

describe('a parameter with x-mcp-header', () => {
  test("passes as the SDK's client sends it, and needs no header in 2025", async () => {
    const { url } = await hostWith(PROPERTIES);
    const call = { name: 'route', arguments: { region: ' Zürich\n', shard: -7, where: { isNear: false } } };
    const client = await connectSecond(url);
    await client.listTools();
    expect(JSON.parse(textOf(await client.callTool(call)))).toEqual(call.arguments);
    expect(JSON.parse(textOf((await (await session(url)).ask('tools/call', call)).result))).toEqual(
      call.arguments,
    );
  });

  test('is refused unless its header repeats it', async () => {
    const client = modern((await hostWith(PROPERTIES)).url);
    const cases: [Message, Record<string, string>, string][] = [
      [{ region: 'eu' }, {}, 'is missing'],
      [{ region: 'eu' }, { 'mcp-param-region': 'EU' }, 'differs'],
      [{ region: 'eu' }, { 'mcp-param-region': '=?base64?ZXU?=' }, 'not valid Base64'],
      [{ shard: 16 }, { 'mcp-param-shard': '0x10' }, 'differs'],
      [{ where: { isNear: true } }, { 'mcp-param-near': 'false' }, 'differs'],
    ];
    for (const [args, headers, problem] of cases) {
      const response = await client.send('tools/call', { name: 'route', arguments: args }, headers);
      const error = { code: -32_020, message: expect.stringContaining(problem) };
      expect([response.status, await response.json()]).toMatchObject([400, { id: 1, error }]);
    }
  });

  test.each<[string, Message]>([
    ['no spaces', { a: marked('string', 'A b') }],
    ['no spaces', { a: marked('string', '') }],
    ['string, integer or boolean', { a: marked('number', 'A') }],
    ['case aside', { a: marked('string', 'Key'), b: marked('string', 'KEY') }],
    ['plain parameter', { a: { type: 'array', items: marked('string', 'A') } }],
  ])('that clients would drop rejects its tool: %s', async (advice, properties) => {
    await expect(hostWith(properties)).rejects.toThrow(advice);
  });
});
