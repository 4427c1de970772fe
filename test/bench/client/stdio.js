import { createInterface } from 'node:readline';

/** Lines of JSON to and from a child process. */
export class StdioWire {
  #waiting = new Map();

  constructor({ stdin, stdout }) {
    // A server that has ended is reported by whoever watches its process.
    this.stdin = stdin.on('error', () => {});
    createInterface({ input: stdout }).on('line', (line) => {
      if (!line.startsWith('{')) return;
      const answer = JSON.parse(line);
      if (answer.method) return;
      this.#waiting.get(answer.id)?.({ answer });
      this.#waiting.delete(answer.id);
    });
  }

  async send(message) {
    this.stdin.write(`${JSON.stringify(message)}\n`);
    return message.id === undefined ? {} : new Promise((resolve) => this.#waiting.set(message.id, resolve));
  }

  rest() {}
}
