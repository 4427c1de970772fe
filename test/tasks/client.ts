import { expect, vi } from 'vitest';
import { bearer } from '../support/auth/guard.js';
import { AUDIENCE, type Claims, SECRET, secretToken } from '../support/auth/issuer.js';
import { type Message, modern, type RawClient } from '../support/clients.js';

export const EXTENSION = 'io.modelcontextprotocol/tasks';
export const AUTH = { type: 'jwt', secret: SECRET, audience: AUDIENCE } as const;
export const YES = { action: 'accept', content: { confirm: true } };
export const PATIENTLY = { timeout: 30_000, interval: 20 };

/** A 2026 client of the tasks extension, which shows whatever comes over the wire. */
export class TaskClient {
  readonly raw: RawClient;

  static async signedIn(url: string, claims: Claims): Promise<TaskClient> {
    return new TaskClient(url, bearer(await secretToken(claims)));
  }

  constructor(
    url: string,
    readonly headers: Record<string, string> = {},
  ) {
    this.raw = modern(url, { elicitation: { form: {} }, extensions: { [EXTENSION]: {} } });
  }

  call(name: string, args: Message = {}, more: Message = {}): Promise<Message> {
    return this.raw.ask('tools/call', { name, arguments: args, ...more }, this.headers);
  }

  /** Gives the task's id. */
  async start(...call: Parameters<TaskClient['call']>): Promise<string> {
    const answer = await this.call(...call);
    expect(answer).toMatchObject({ result: { resultType: 'task' } });
    return answer.result.taskId;
  }

  ask(verb: 'get' | 'update' | 'cancel', taskId: string, inputResponses?: Message): Promise<Message> {
    return this.raw.ask(`tasks/${verb}`, { taskId, inputResponses }, { ...this.headers, 'mcp-name': taskId });
  }

  /** Polls until the task is like this, and gives it. */
  until(taskId: string, expected: Message): Promise<Message> {
    return vi.waitFor(async () => {
      const answer = await this.ask('get', taskId);
      expect(answer).toMatchObject({ result: expected });
      return answer.result;
    }, PATIENTLY);
  }

  /** Starts `ask_name`, and takes it as far as its second question. */
  async giveName(name: string): Promise<string> {
    const id = await this.start('ask_name');
    await this.until(id, { status: 'input_required' });
    await this.ask('update', id, { name: { action: 'accept', content: { name } } });
    await this.until(id, { inputRequests: { sure: { method: 'elicitation/create' } } });
    return id;
  }

  async textOf(taskId: string): Promise<string> {
    return (await this.until(taskId, { status: 'completed' })).result.content[0].text;
  }
}
