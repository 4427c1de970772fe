import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { IN_A_CIRCLE } from '../itself.js';
import { isJson, type Json } from '../json.js';
import { causeOf, NoAnswer } from '../no-answer.js';
import { sizeOf } from '../size.js';
import { type Carrier, type Receiver, type Target, tooLarge } from './carrier.js';
import { environmentOf } from './environment.js';
import { ProcessGroup } from './process-group.js';

const STDERR_KEPT = 16_384;
const STDERR_SHOWN = 2000;
// A process that left the group may hold the pipes open for good.
const DRAIN_MS = 300;
const EDGE = 200;
// Serializers put a response's id either before its result or after it.
const ID_FIRST = /^\s*\{[^{]*?"id"\s*:\s*(\d+)[^{]*"(?:result|error)"/;
const ID_LAST = /"id"\s*:\s*(\d+)[^{}]*\}\s*$/;

/** A child process that speaks lines of JSON. */
export class StdioCarrier implements Carrier {
  readonly kind = 'stdio';
  private group?: ProcessGroup;
  private receiver!: Receiver;
  private line = '';
  private size = 0;
  /** The start of the current line, once that has grown too long to keep. */
  private head?: string;
  private stderr = '';

  constructor(private readonly target: Target) {}

  start(receiver: Receiver): void {
    this.receiver = receiver;
    const { command = '', args, cwd = '.' } = this.target.options;
    const folder = resolve(this.target.folder, cwd);
    if (!existsSync(folder)) throw new NoAnswer('unreachable', `its cwd ${folder} does not exist`);
    this.group = new ProcessGroup(command, args, folder, environmentOf(this.target));
    const { child } = this.group;
    child.on('error', (error) => {
      const fix = /^[\w.-]+ /.test(command)
        ? 'No shell reads it, so put its arguments in "args"'
        : 'Check that it is installed, executable and on the PATH';
      receiver.end(new NoAnswer('unreachable', `"${command}" cannot be started (${causeOf(error)}). ${fix}`));
    });
    child.on('exit', (status, signal) => {
      const end = () => receiver.end(this.exitFailure(signal ? `on ${signal}` : `with status ${status}`));
      child.once('close', end);
      setTimeout(end, DRAIN_MS).unref();
    });
    // A broken pipe means that the child is going, and its exit says more.
    child.stdin?.on('error', () => {});
    child.stdout?.setEncoding('utf8').on('data', (text: string) => this.read(text));
    child.stderr?.setEncoding('utf8').on('data', (text: string) => this.note(text));
  }

  send(message: Json): void {
    const input = this.group?.child.stdin;
    if (!input) return;
    if (input.writableLength > this.target.messageBytes) {
      if (message.method)
        this.receiver.fail(Number(message.id), new NoAnswer('refused', 'it is not reading its input'));
      return;
    }
    // Waking the child is the dearest part of a call, so those that arrive together share one write.
    if (!input.writableCorked) {
      input.cork();
      setImmediate(() => input.uncork());
    }
    input.write(`${JSON.stringify(message)}\n`);
  }

  async close(): Promise<void> {
    await this.group?.stop();
  }

  /** The end of what the child wrote for people to read. */
  tail(): string {
    const text = this.target.secrets.mask(stripVTControlCharacters(this.stderr));
    return text.slice(-STDERR_SHOWN).trim();
  }

  private note(text: string): void {
    this.stderr = (this.stderr + text).slice(-STDERR_KEPT);
  }

  private read(text: string): void {
    const pieces = text.split('\n');
    for (const [index, piece] of pieces.entries()) {
      this.line += piece;
      this.size += this.head === undefined ? sizeOf(piece) : 0;
      if (this.size > this.target.messageBytes) {
        this.head ??= this.line.slice(0, EDGE);
        this.line = this.line.slice(-EDGE);
      }
      if (index < pieces.length - 1) this.takeLine();
    }
  }

  private takeLine(): void {
    const { line, head } = this;
    this.line = '';
    this.size = 0;
    this.head = undefined;
    if (head !== undefined) {
      const [, id] = ID_FIRST.exec(head) ?? ID_LAST.exec(line.slice(-EDGE)) ?? [];
      this.receiver.fail(Number(id), new NoAnswer('broken', tooLarge(this.target)));
      return;
    }
    const messages = parse(line.trim());
    // Many servers print a banner or a log line to stdout.
    if (!messages) this.note(`${line}\n`);
    for (const message of messages ?? []) if (isJson(message)) this.receiver.receive(message);
  }

  private exitFailure(how: string): NoAnswer {
    if (this.stderr.includes(IN_A_CIRCLE))
      return new NoAnswer('unreachable', 'it is this host itself, so it is skipped', { isFinal: true });
    return new NoAnswer('broken', `it exited ${how}`, { stderr: this.tail() });
  }
}

function parse(line: string): unknown[] | undefined {
  try {
    const value = JSON.parse(line);
    return Array.isArray(value) ? value : [value];
  } catch {
    return undefined;
  }
}
