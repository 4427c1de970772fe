// An embeddings endpoint on loopback, whose vectors count the words of a few topics.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

const TOPICS = [/forecast|umbrella/g, /invoice|owe/g, /vault|treasure/g, /recipe|hungry/g];

/** Unrelated texts are 0.5 alike or more, as they are with many models. */
export function vectorOf(text: string): number[] {
  return [1, ...TOPICS.map((topic) => Math.min(text.match(topic)?.length ?? 0, 1))];
}

export function answerFor(input: string[], vector: (text: string) => unknown = vectorOf): object {
  return { data: input.map((text, index) => ({ index, embedding: vector(text) })).reverse() };
}

/** It returns the answer's JSON, or answers by itself. */
export type Behaviour = (input: string[], response: ServerResponse) => unknown;

export async function startEndpoint() {
  const requests: { path?: string; headers: IncomingHttpHeaders; model: string; input: string[] }[] = [];
  const server = createServer(async (request, response) => {
    const body = (await json(request)) as { model: string; input: string[] };
    requests.push({ path: request.url, headers: request.headers, ...body });
    const answer = await (endpoint.behaviour ?? ((input) => answerFor(input)))(body.input, response);
    if (answer && !response.headersSent) response.end(JSON.stringify(answer));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const endpoint = {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    behaviour: undefined as Behaviour | undefined,
    /** The texts that it was sent since this was last called. */
    takeTexts: () => requests.splice(0).flatMap(({ input }) => input),
  };
  return endpoint;
}
