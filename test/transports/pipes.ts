import { vi } from 'vitest';
import { initialize, type Message } from '../support/clients.js';
import { Cli } from '../support/process.js';

/** A stdio host that has been initialized, and is spoken to line by line. */
export async function overPipes(args: string[], revision = '2025-11-25') {
  const cli = new Cli(args);
  const send = (message: unknown) =>
    cli.child.stdin.write(`${typeof message === 'string' ? message : JSON.stringify(message)}\n`);
  // Throws if stdout has anything but JSON lines.
  const messages = (): Message[] =>
    cli.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const next = (test: (message: Message) => boolean) => vi.waitUntil(() => messages().find(test), 25_000);
  const answer = (id: unknown) => next((message) => message.id === id && !message.method);
  send(initialize(revision, { elicitation: {} }));
  await answer('init');
  send({ jsonrpc: '2.0', method: 'notifications/initialized' });
  return Object.assign(cli, { send, messages, next, answer });
}
