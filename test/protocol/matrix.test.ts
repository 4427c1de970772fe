import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, it, vi } from 'vitest';
import {
  connectFirst,
  connectSecond,
  MODERN,
  serveArgs,
  startHttp,
  type Target,
  textOf,
} from '../support/clients.js';
import fixture, { FIXTURE } from './fixture.js';

type Answer = (message: string) => Promise<{ confirm: boolean } | { name: string }>;
type Options = { onprogress(progress: { progress: number; total?: number }): void };

const CAN_ELICIT = { elicitation: {} };

const CLIENTS = {
  async '1.x'(target: Target, answer: Answer) {
    const client = await connectFirst(target, CAN_ELICIT);
    client.setRequestHandler(ElicitRequestSchema, async ({ params }) => ({
      action: 'accept',
      content: await answer(params.message),
    }));
    return (topic: string, options?: Options) =>
      client.callTool({ name: 'interview', arguments: { topic } }, undefined, options);
  },
  async '2.x'(target: Target, answer: Answer) {
    const client = await connectSecond(target, CAN_ELICIT);
    if (!String(target).endsWith('/sse')) expect(client.getNegotiatedProtocolVersion()).toBe(MODERN);
    client.setRequestHandler('elicitation/create', async ({ params }) => ({
      action: 'accept',
      content: await answer(params.message),
    }));
    return (topic: string, options?: Options) =>
      client.callTool({ name: 'interview', arguments: { topic } }, options);
  },
};

async function serve(transport: string): Promise<Target> {
  if (transport === 'stdio') return serveArgs({ plugins: [FIXTURE] });
  const { url } = await startHttp({ plugins: [fixture], http: { sse: true } });
  return transport === 'SSE' ? new URL('/sse', url).href : url;
}

describe.each(['1.x', '2.x'] as const)('the %s client', (line) => {
  it.each(['stdio', 'Streamable HTTP', 'SSE'])(
    'answers two questions and sees progress over %s',
    async (wire) => {
      const asked: string[] = [];
      const progress: number[] = [];
      const interview = await CLIENTS[line](await serve(wire), async (message) =>
        asked.push(message) === 1 ? { confirm: true } : { name: 'Ada' },
      );
      const result = await interview('engines', {
        // The 2.x client adds a report of its own, with no total, for each round.
        onprogress: (report) => void (report.total === 30 && progress.push(report.progress)),
      });
      expect(textOf(result)).toBe('Ada talks about engines');
      expect(asked).toEqual(['Talk about engines?', 'Who are you?']);
      expect(progress).toEqual([1, 10, 20]);
    },
  );

  it.each(['Streamable HTTP', 'SSE'])(
    'gets only its own question over %s while another is asked',
    async (wire) => {
      const target = await serve(wire);
      const asked = { Ada: [] as string[], Bob: [] as string[] };
      const talk = async (name: keyof typeof asked, topic: string) => {
        const interview = await CLIENTS[line](target, async (message) => {
          asked[name].push(message);
          // Neither answers until both have been asked.
          await vi.waitUntil(() => asked.Ada.length && asked.Bob.length, 20_000);
          return asked[name].length === 1 ? { confirm: name === 'Ada' } : { name };
        });
        return textOf(await interview(topic));
      };
      expect(await Promise.all([talk('Ada', 'engines'), talk('Bob', 'boats')])).toEqual([
        'Ada talks about engines',
        'Bob is silent about boats',
      ]);
      expect(asked).toEqual({
        Ada: ['Talk about engines?', 'Who are you?'],
        Bob: ['Talk about boats?', 'Who are you?'],
      });
    },
  );
});
