import { on } from 'node:events';
import { createInterface } from 'node:readline';
import fc from 'fast-check';
import type { ConfigInput } from 'flowforge-mcp';
import { expect, test, vi } from 'vitest';
import { initialize, type Message, messagesOf, post, startHttp } from '../../support/clients.js';
import { serveOnStreams } from '../../transports/pipes.js';
import { type Generated, requests } from './requests.js';
import { plugin, runs, withWrappedOutput } from './tools.js';

const lane = vi.hoisted(() => ({ isOpen: true, answers: 0 }));

vi.mock(import('../../../core/protocol/lane/plain.js'), async (original) => {
  const real = await original();
  const counted = (isPlain: boolean) => {
    if (isPlain) lane.answers++;
    return isPlain;
  };
  return {
    ...real,
    isPlainRequest: ((value) => lane.isOpen && real.isPlainRequest(value)) as typeof real.isPlainRequest,
    isPlainResult: (outcome) => counted(real.isPlainResult(outcome)),
    isPlainList: (tools) => counted(real.isPlainList(tools)),
  };
});

const ASKABLE = { elicitation: { form: {} } };
const KEY = { 'x-api-key': 'a-key-that-is-long-enough-1234' };
const yesTo = ({ id }: Message) => ({
  jsonrpc: '2.0',
  id,
  result: { action: 'accept', content: { confirm: true } },
});

/** Sends one request, says yes to its questions, and gives all that came back. */
type Send = (request: Generated) => Promise<unknown>;

async function overHttp(config: ConfigInput, opens: boolean): Promise<Send> {
  const { url } = await startHttp({ plugins: [plugin], ...config });
  const common: Record<string, string> = { ...KEY };
  if (opens) {
    const opened = await post(url, initialize('2025-11-25', ASKABLE), common);
    const id = opened.headers.get('mcp-session-id');
    Object.assign(common, { 'mcp-protocol-version': '2025-11-25' }, id && { 'mcp-session-id': id });
    await opened.text();
  }
  return async ({ body, headers }) => {
    const response = await post(url, body, { ...common, ...headers });
    const messages = [];
    for await (const message of messagesOf(response)) {
      const isQuestion = message.method === 'elicitation/create';
      if (isQuestion) await post(url, yesTo(message), common);
      messages.push(isQuestion ? message.params.message : message);
    }
    return { status: response.status, type: response.headers.get('content-type'), messages };
  };
}

async function overStdio(written: ConfigInput, opening: Message): Promise<Send> {
  const { input, output } = await serveOnStreams({ plugins: [plugin], ...written });
  const lines = on(createInterface(output), 'line');
  const send: Send = async ({ body }) => {
    input.write(`${JSON.stringify(body)}\n`);
    const messages = [];
    for (;;) {
      const message = JSON.parse((await lines.next()).value[0]);
      const isQuestion = message.method === 'elicitation/create';
      if (isQuestion) input.write(`${JSON.stringify(yesTo(message))}\n`);
      messages.push(isQuestion ? message.params.message : message);
      // A real pipe takes a turn of the event loop, and the lane stays shut for one after the SDK is used.
      if (!message.method) return await new Promise((resolve) => setImmediate(resolve, messages));
    }
  };
  await send({ body: opening, headers: {} });
  return send;
}

const auth = { type: 'api-key', keys: [{ name: 'team', secret: KEY['x-api-key'], scopes: ['use'] }] };
const MODERN_OPENING = {
  jsonrpc: '2.0',
  id: 1,
  method: 'tools/list',
  params: {
    _meta: {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientCapabilities': {},
    },
  },
};

const WAYS: [string, boolean, (config: ConfigInput) => Promise<Send>][] = [
  ['a 2025 session', false, (config) => overHttp({ ...config, auth } as ConfigInput, true)],
  ['2025 without sessions', false, (config) => overHttp({ ...config, http: { stateless: true } }, true)],
  ['2026 over HTTP', true, (config) => overHttp({ ...config, auth } as ConfigInput, false)],
  ['2026 behind search', true, (config) => overHttp({ ...config, search: true, results: false }, false)],
  ['2025 on stdio', false, (config) => overStdio(config, initialize('2025-11-25', ASKABLE))],
  [
    '2024 on stdio, with an output to wrap',
    false,
    (config) => overStdio({ ...config, plugins: [withWrappedOutput] }, initialize('2024-11-05')),
  ],
  ['2026 on stdio', true, (config) => overStdio(config, MODERN_OPENING)],
];

/** Without what differs from one request to the next on either path. */
function comparable(seen: unknown): unknown {
  const VOLATILE = ['requestState', 'requestId', 'durationMs', 'time'];
  const text = JSON.stringify(seen, (key, value) => (VOLATILE.includes(key) ? typeof value : value));
  return JSON.parse(text.replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, 'ID'));
}

test.each(WAYS)('%s: both paths give the same answers, runs and audit lines', async (_, isModern, open) => {
  const audited: unknown[] = [];
  const audit = { to: (line: unknown) => void audited.push(line), arguments: true };
  const send = await open({ preset: 'essential', rules: { 'valid-schema': 'off' }, audit });
  const observe = async (request: Generated, isOpen: boolean) => {
    Object.assign(lane, { isOpen });
    audited.length = 0;
    runs.length = 0;
    return comparable({ answer: await send(request), audited, runs });
  };
  lane.answers = 0;

  await fc.assert(
    fc.asyncProperty(requests(isModern), async (request) => {
      // The lane first, so that a request never finds it opened by its own twin.
      expect(await observe(request, true)).toEqual(await observe(request, false));
    }),
    { seed: 17, numRuns: 150, endOnFailure: true },
  );
  expect(lane.answers).toBeGreaterThan(10);
});
