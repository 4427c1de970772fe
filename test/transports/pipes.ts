import { PassThrough, type Writable } from 'node:stream';
import type { ConfigInput } from 'flowforge-mcp';
import { onTestFinished, vi } from 'vitest';
import { parseConfig } from '../../core/config/parse.js';
import { startHost } from '../../core/host/index.js';
import { serveOverStdio } from '../../core/transports/stdio.js';
import { initialize, type Message } from '../support/clients.js';
import { Cli } from '../support/process.js';

/** A stdio host in a process of its own, which has been initialized and is spoken to line by line. */
export async function overPipes(args: string[], revision?: string) {
  const cli = new Cli(args);
  return Object.assign(cli, await converse(cli.child.stdin, () => cli.stdout, revision));
}

/** The stdio transport in this process, on a pair of streams. */
export async function serveOnStreams(written: ConfigInput) {
  const config = parseConfig({ log: { level: 'silent' }, ...written });
  const host = await startHost(config);
  const [input, output] = [new PassThrough(), new PassThrough()];
  const served = serveOverStdio(host.engine, config.limits, { input, output, onDisconnect() {} });
  onTestFinished(() => served.close().then(host.close));
  return { input, output };
}

/** As `overPipes`, for a case that needs no process. */
export async function overStreams(config: ConfigInput, revision?: string) {
  const { input, output } = await serveOnStreams(config);
  let text = '';
  output.setEncoding('utf8').on('data', (chunk) => (text += chunk));
  return { output, ...(await converse(input, () => text, revision)) };
}

async function converse(input: Writable, received: () => string, revision = '2025-11-25') {
  const send = (message: unknown) =>
    input.write(`${typeof message === 'string' ? message : JSON.stringify(message)}\n`);
  // Throws if the output has anything but JSON lines.
  const messages = (): Message[] =>
    received()
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const next = (test: (message: Message) => boolean) =>
    vi.waitUntil(() => messages().find(test), { timeout: 25_000, interval: 10 });
  const answer = (id: unknown) => next((message) => message.id === id && !message.method);
  send(initialize(revision, { elicitation: {} }));
  await answer('init');
  send({ jsonrpc: '2.0', method: 'notifications/initialized' });
  return { send, messages, next, answer };
}
