// Passes a request on to another server, as a reverse proxy does.
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';

export async function forward(
  { method, headers }: IncomingMessage,
  body: Buffer,
  url: string,
): Promise<IncomingMessage> {
  const outgoing = request(url, { method, headers, agent: false }).on('error', () => {});
  const [answer] = await once(outgoing.end(body), 'response');
  return answer;
}
