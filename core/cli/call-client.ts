// The MCP client of `call`: it shows a tool's progress and log lines, and answers its questions.
import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Client, ElicitRequestParams, ElicitResult, Root } from '@modelcontextprotocol/client';
import { badSetup } from '../diagnostics/startup-error.js';
import { stringifyJson } from '../model/exact-json.js';
import type { InputRequest } from '../model/mcp.js';
import type { Runtime } from '../protocol/runtime.js';
import { type ClientSettings, connectInProcess } from '../testing/connect.js';
import { FormPrompter } from './form-prompter.js';
import { ProgressDisplay } from './progress.js';
import { tell } from './terminal.js';

export class CallClient {
  readonly display = new ProgressDisplay(process.stderr);
  private readonly prompter =
    process.stdin.isTTY && process.stderr.isTTY ? new FormPrompter(process.stdin, process.stderr) : undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly roots: Root[],
  ) {}

  async connect(settings?: ClientSettings): Promise<Client> {
    const capabilities = { roots: {}, ...(this.prompter && { elicitation: { form: {} } }) };
    const prepare = (client: Client) => client.setRequestHandler('roots/list', () => ({ roots: this.roots }));
    const client = await connectInProcess(this.runtime, {
      ...settings,
      capabilities,
      isExact: true,
      prepare,
    });
    if (this.prompter) client.setRequestHandler('elicitation/create', ({ params }) => this.elicit(params));
    client.setNotificationHandler('notifications/message', ({ params: { level, data } }) => {
      this.display.clear();
      tell(`${level}: ${typeof data === 'string' ? data : stringifyJson(data)}`);
    });
    return client;
  }

  /** Answers a task's question. The host asks only for roots and forms, which `connect` has declared. */
  async answer({ method, params }: InputRequest): Promise<ElicitResult | { roots: Root[] }> {
    return method === 'roots/list' ? { roots: this.roots } : this.elicit(params as ElicitRequestParams);
  }

  private async elicit(params: ElicitRequestParams): Promise<ElicitResult> {
    this.display.clear();
    return this.prompter && 'requestedSchema' in params ? this.prompter.ask(params) : { action: 'decline' };
  }
}

export function rootOf(folder: string): Root {
  const path = resolve(folder);
  // "PATH/." exists only if PATH is a folder.
  if (!existsSync(`${path}/.`)) throw badSetup('usage', `--root ${folder} is not a folder.`);
  return { uri: pathToFileURL(path).href, name: basename(path) };
}
