import { Agent, request } from 'node:http';

const HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };

/** Keep-alive HTTP to one loopback port. */
export class HttpWire {
  #agent = new Agent({ keepAlive: true });

  constructor(port) {
    this.port = port;
  }

  /** Sends a message, or any text. Gives the status, the headers, the answer and all else that came. */
  send(message, headers, { method = 'POST', signal } = {}) {
    const body = typeof message === 'string' ? message : JSON.stringify(message);
    const options = {
      host: '127.0.0.1',
      port: this.port,
      path: '/mcp',
      agent: this.#agent,
      headers: { ...HEADERS, ...headers, 'content-length': Buffer.byteLength(body) },
      method,
      signal,
    };
    return new Promise((resolve, reject) => {
      const sent = request(options, (response) => {
        const chunks = [];
        response.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
        response.on('end', () => resolve([response, Buffer.concat(chunks).toString()]));
      });
      sent.on('error', reject).end(body);
    }).then(([{ statusCode: status, headers }, text]) => {
      const messages = messagesOf(headers['content-type'], text);
      return { status, headers, messages, answer: messages.find(({ method }) => !method) };
    });
  }

  /** The next request connects anew, so that none meets a connection that the server is closing as idle. */
  rest() {
    this.#agent.destroy();
    this.#agent = new Agent({ keepAlive: true });
  }
}

function messagesOf(type = '', text) {
  if (type.startsWith('application/json')) return text ? [JSON.parse(text)] : [];
  if (!type.startsWith('text/event-stream')) return [];
  return text
    .split('\n')
    .filter((line) => line.startsWith('data: {'))
    .map((line) => JSON.parse(line.slice(6)));
}
