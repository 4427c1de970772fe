// The client side of the stdio transport: runs a command, and exchanges lines of JSON with it.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { type Logger, stringifyJson } from 'flowforge-mcp';
import type { Json } from '../json.js';
import { causeOf, NoAnswer } from '../no-answer.js';
import { MOUNT_CYCLE_MESSAGE } from '../self-mount.js';
import type { UpstreamSettings } from '../upstream-settings.js';
import { environmentOf } from './environment.js';
import { MessageBuffer, readMessages, UnreadableMessage } from './messages.js';
import { howToStart } from './missing-command.js';
import { ProcessGroup } from './process-group.js';
import type { Receiver, Transport } from './transport.js';

const STDERR_KEPT = 16_384;
const STDERR_SHOWN = 2000;
// How long to wait for the last output after an exit. A process that left the group may hold the pipes open forever.
const DRAIN_MS = 300;
const LINE_FEED = 10;

export class StdioTransport implements Transport {
  readonly kind = 'stdio';
  private group?: ProcessGroup;
  private receiver!: Receiver;
  private readonly line: MessageBuffer;
  private stderr = '';

  constructor(
    private readonly upstream: UpstreamSettings,
    private readonly log: Logger,
  ) {
    this.line = new MessageBuffer(upstream);
  }

  start(receiver: Receiver): void {
    this.receiver = receiver;
    const { command = '', args, cwd = '.' } = this.upstream.options;
    const folder = resolve(this.upstream.folder, cwd);
    if (!existsSync(folder)) throw new NoAnswer('unreachable', `its cwd ${folder} does not exist`);
    const env = environmentOf(this.upstream, this.log);
    this.group = new ProcessGroup(command, args, folder, env);
    const { child } = this.group;
    child.on('error', (error) => {
      const fix = howToStart(command, env.PATH);
      receiver.end(new NoAnswer('unreachable', `"${command}" cannot be started (${causeOf(error)}). ${fix}`));
    });
    child.on('exit', (status, signal) => {
      const end = () => receiver.end(this.exitFailure(signal ? `on ${signal}` : `with status ${status}`));
      child.once('close', end);
      setTimeout(end, DRAIN_MS).unref();
    });
    // A broken pipe means that the child is exiting, which the `exit` handler reports with more detail.
    child.stdin?.on('error', () => {});
    child.stdout?.on('data', (chunk: Buffer) => this.read(chunk)).on('close', () => this.line.clear());
    child.stderr?.setEncoding('utf8').on('data', (text: string) => this.appendStderr(text));
  }

  send(message: Json): void {
    const input = this.group?.child.stdin;
    if (!input) return;
    if (input.writableLength > this.upstream.messageBytes) {
      if (message.method)
        this.receiver.fail(Number(message.id), new NoAnswer('refused', 'it is not reading its input'));
      return;
    }
    // Waking the child is the most expensive part of a call, so calls that arrive together share one write.
    if (!input.writableCorked) {
      input.cork();
      setImmediate(() => input.uncork());
    }
    input.write(`${stringifyJson(message)}\n`);
  }

  async close(): Promise<void> {
    await this.group?.stop();
  }

  /** The end of the child's stderr, and of any lines on stdout that were not messages, with secrets masked. */
  tail(): string {
    const text = this.upstream.secrets.mask(stripVTControlCharacters(this.stderr));
    return text.slice(-STDERR_SHOWN).trim();
  }

  /** Whether its stderr has `text`. */
  hasWritten(text: string): boolean {
    return this.stderr.includes(text);
  }

  /** Leaves what it has written so far out of `tail`. */
  clearTail(): void {
    this.stderr = '';
  }

  private appendStderr(text: string): void {
    this.stderr = (this.stderr + text).slice(-STDERR_KEPT);
    this.receiver.output(text);
  }

  private read(chunk: Buffer): void {
    let from = 0;
    for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, from)) {
      this.line.add(chunk.subarray(from, end));
      from = end + 1;
      this.takeLine();
    }
    if (from < chunk.length) this.line.add(chunk.subarray(from));
  }

  private takeLine(): void {
    try {
      const line = this.line.take();
      const messages = readMessages(line, this.upstream);
      // Many servers print a banner or a log line to stdout.
      if (!messages?.length) this.appendStderr(`${line}\n`);
      for (const message of messages ?? []) this.receiver.receive(message);
    } catch (error) {
      if (!(error instanceof UnreadableMessage)) throw error;
      if (error.id === undefined) this.appendStderr(`[A line was skipped: ${error.message}.]\n`);
      else this.receiver.fail(error.id, error);
    }
  }

  private exitFailure(how: string): NoAnswer {
    if (this.stderr.includes(MOUNT_CYCLE_MESSAGE))
      return new NoAnswer('unreachable', 'it is this host itself, so it is skipped', { isFinal: true });
    return new NoAnswer('broken', `it exited ${how}`, { stderr: this.tail(), hasExited: true });
  }
}
