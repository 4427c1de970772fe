import fc from 'fast-check';
import { type Message, MODERN } from '../../support/clients.js';
import { NAMES } from './tools.js';

const KEY = 'io.modelcontextprotocol/';

/** Nearly always a usual value, so that a request with a dozen of these is often plain. */
const mostly = (usual: unknown[], odd: unknown[]) =>
  fc.oneof(
    { arbitrary: fc.constantFrom(...usual), weight: 16 },
    { arbitrary: fc.constantFrom(...odd), weight: 1 },
  );

const envelope = (isModern: boolean) => ({
  [`${KEY}protocolVersion`]: isModern
    ? mostly([MODERN], [undefined, '2025-11-25', '2099-01-01', 7])
    : mostly([undefined], [MODERN, '2025-11-25']),
  [`${KEY}clientCapabilities`]: mostly(isModern ? [{}, { elicitation: { form: {} } }] : [undefined], [
    undefined,
    null,
    [],
    { elicitation: 1 },
    { roots: {} },
  ]),
  [`${KEY}clientInfo`]: mostly(
    [undefined, isModern ? { name: 'app', version: '1' } : undefined],
    [null, { name: 1 }, { name: 'other', version: '2' }],
  ),
  [`${KEY}logLevel`]: mostly([undefined], ['debug', 'loud']),
});

export interface Generated {
  readonly body: Message;
  readonly headers: Record<string, string>;
}

export function requests(isModern: boolean): fc.Arbitrary<Generated> {
  const meta = fc.record({
    ...envelope(isModern),
    progressToken: mostly([undefined, 'p', 3], [null, 1.5, {}]),
    'example.test/trace': mostly([undefined, 'abc'], [{ deep: [1] }]),
  });
  const params = fc.record({
    name: mostly(NAMES, ['unknown', '', 7, undefined, '=?base64?dGV4dA==?=']),
    arguments: mostly(
      [undefined, {}, { n: 1 }, { n: '2' }, { n: 'x' }, { any: { a: [null] } }],
      [null, [], 'n', { m: 1 }, JSON.parse('{"__proto__": {"n": 1}}')],
    ),
    _meta: fc.oneof({ arbitrary: meta, weight: 8 }, mostly([undefined], [null, [], 'x'])),
    requestState: mostly([undefined], ['forged', 1]),
    task: mostly([undefined], [{ ttl: 1 }]),
    cursor: mostly([undefined], ['', 'lost']),
  });
  const body = fc.record({
    jsonrpc: mostly(['2.0'], ['1.0', undefined]),
    id: mostly([1, 0, -1, 'a', ''], [null, 1.5, 2 ** 53]),
    method: mostly([...Array(5).fill('tools/call'), 'tools/list'], ['tools/cal', 'prompts/list']),
    params,
    more: mostly([undefined], [1]),
  });
  const oddHeaders = mostly(
    [{}, { 'x-team': 'red' }],
    [
      { 'mcp-name': 'text' },
      { 'mcp-method': 'tools/list' },
      { 'mcp-protocol-version': isModern ? '2025-11-25' : MODERN },
      { accept: 'application/json' },
      { accept: 'text/event-stream' },
    ],
  );
  return fc.tuple(body, oddHeaders).map(([body, odd]: Message[]) => {
    const { name, arguments: _, ...common } = body?.params ?? {};
    const isCall = body?.method === 'tools/call';
    const routing = { 'mcp-method': body?.method, ...(isCall && name && { 'mcp-name': String(name) }) };
    return {
      body: { ...body, params: isCall ? body.params : common },
      headers: { ...(isModern && { 'mcp-protocol-version': MODERN, ...routing }), ...odd },
    };
  });
}
