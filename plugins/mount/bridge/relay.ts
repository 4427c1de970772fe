// Passes one client's messages to the host and back. Every request gets an answer, if only the reason for a failure.
import { setTimeout as sleep } from 'node:timers/promises';
import { clip, stringifyJson } from 'flowforge-mcp';
import { fieldsOf, type Json } from '../json.js';
import { messageOf } from '../no-answer.js';
import { Explained, type RemoteHost } from './host.js';
import { LegacyClient } from './legacy.js';
import { CANCELLED, isModern, LISTEN, type Send } from './messages.js';
import { ModernClient } from './modern.js';
import { Questions } from './questions.js';
import { SignInNeeded } from './sign-in.js';

export const INVALID_REQUEST = -32_600;
const CLOSE_MS = 1500;
const MAX_CAUSE_LENGTH = 500;

interface Running {
  readonly method: unknown;
  readonly stop: AbortController;
  readonly response: Promise<unknown>;
}

export class Relay {
  private readonly running = new Map<string, Running>();
  private readonly questions: Questions;
  private readonly legacy: LegacyClient;
  private readonly modern: ModernClient;

  /** A request waits `signInMs` for a person to sign in. With 0, no browser is opened. */
  constructor(
    private readonly host: RemoteHost,
    toClient: Send,
    private readonly signInMs: number,
  ) {
    this.questions = new Questions(toClient);
    const ends = { host, toClient, questions: this.questions };
    this.legacy = new LegacyClient(ends);
    this.modern = new ModernClient(ends);
  }

  /** Takes a message of the client's. For a request it gives the response, unless that was cancelled. Never rejects. */
  async receive(message: Json): Promise<Json | undefined> {
    const { id, method, params } = message;
    if (method === undefined) this.questions.answer(message);
    else if (id !== undefined) return this.request(message);
    else if (method === CANCELLED) this.running.get(keyOf(fieldsOf(params).requestId))?.stop.abort(params);
    else void this.legacy.notify(message);
    return undefined;
  }

  /** Gives the host's response, and rejects if there is none. */
  async forward(request: Json, signal: AbortSignal = new AbortController().signal): Promise<Json> {
    const client = isModern(request) ? this.modern : this.legacy;
    try {
      return await client.request(request, signal);
    } catch (error) {
      if (!(error instanceof SignInNeeded)) throw error;
      await this.signIn();
      return client.request(request, signal);
    }
  }

  /** The client will send nothing more. Resolves when its requests have their answers. */
  async drain(): Promise<void> {
    this.questions.close();
    const awaited = [...this.running.values()].filter(({ method }) => method !== LISTEN);
    await Promise.all(awaited.map(({ response }) => response));
  }

  /** Cancels what is running, and ends the session. */
  async close(): Promise<void> {
    for (const { stop } of this.running.values()) stop.abort();
    await Promise.race([this.legacy.close(), sleep(CLOSE_MS, undefined, { ref: false })]);
  }

  private async request(request: Json): Promise<Json | undefined> {
    const { id, method } = request;
    const key = keyOf(id);
    if (this.running.has(key))
      return { jsonrpc: '2.0', id, error: { code: INVALID_REQUEST, message: 'That id is in use.' } };
    const stop = new AbortController();
    const response = this.forward(request, stop.signal).catch((error) => ({
      error: this.host.errorFor(error, method),
    }));
    this.running.set(key, { method, stop, response });
    const answer = await response;
    this.running.delete(key);
    return stop.signal.aborted ? undefined : { jsonrpc: '2.0', ...answer, id };
  }

  private async signIn(): Promise<void> {
    const { label, signIn } = this.host;
    const fail = (why: string) => {
      throw new Explained('refused', `The host at ${label} wants a sign-in (HTTP 401). ${why}`);
    };
    const orKey = 'set FLOWFORGE_MCP_KEY to an API key, or FLOWFORGE_MCP_TOKEN to a token.';
    if (!signIn || this.signInMs === 0) return fail(`Run this on a terminal, or ${orKey}`);
    const failure = await Promise.race([
      signIn.run().catch((error) => {
        const cause = clip(messageOf(error), MAX_CAUSE_LENGTH).replace(/\.$/, '');
        return `Signing in failed: ${cause}. Try again, or ${orKey}`;
      }),
      sleep(this.signInMs, 'Finish it in the browser, and try again.', { ref: false }),
    ]);
    if (failure) fail(failure);
  }
}

function keyOf(id: unknown): string {
  return typeof id === 'string' ? `"${id}` : stringifyJson(typeof id === 'number' ? id : String(id));
}
