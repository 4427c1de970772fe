// A client that keeps all that it gets, to compare a mounted server with the same server used directly.
import { Client, type Transport } from '@modelcontextprotocol/client';
import { z } from 'flowforge-mcp';
import { type Message, MODERN } from '../../support/clients.js';

/** `answers` has its answer to each kind of question, by method. */
export async function recordingClient(transport: Transport, isModern: boolean, answers: Message) {
  const capabilities = { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} };
  const versionNegotiation = { mode: isModern ? { pin: MODERN } : ('legacy' as const) };
  const client = new Client({ name: 'test', version: '1' }, { capabilities, versionNegotiation });
  const heard: Message[] = [];
  const asked: Message[] = [];
  client.fallbackNotificationHandler = async (notice) => void heard.push(notice);
  for (const [method, answer] of Object.entries(answers)) {
    client.setRequestHandler(method as never, ({ params }: Message) => {
      if (method !== 'roots/list') asked.push({ ...params, mode: undefined, _meta: undefined });
      return answer;
    });
  }
  await client.connect(transport);
  /** The result or the error, without what a 2026 host says about its own hop, or the time of day. */
  const send = (method: string, params: Message = {}, options = {}): Promise<Message> =>
    client.request({ method, params }, z.any(), options).then(
      ({
        ttlMs: _,
        cacheScope: __,
        _meta: { 'io.modelcontextprotocol/serverInfo': ___, ...meta } = {},
        ...result
      }) => JSON.parse(JSON.stringify({ ...result, meta }).replace(/\d+:\d\d:\d\d(\W[AP]M)?/g, 'TIME')),
      ({ code, message, data }) => ({ error: { code, message, data } }),
    );
  return { client, heard, asked, send };
}
