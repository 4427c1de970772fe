import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Client, ElicitRequestParams, ElicitResult, Root } from '@modelcontextprotocol/client';
import { badSetup } from '../diagnostics/startup-error.js';
import { stringifyJson } from '../model/exact-json.js';
import type { InputRequest } from '../model/mcp.js';
import type { Runtime } from '../protocol/runtime.js';
import { type ClientSettings, connectInProcess } from '../testing/connect.js';
import { Interview } from './interview.js';
import { ProgressDisplay } from './progress.js';
import { tell } from './terminal.js';

/** The client's side of `call`: it shows what a tool reports, and answers what it asks. */
export class CallClient {
  readonly display = new ProgressDisplay(process.stderr);
  private readonly interview =
    process.stdin.isTTY && process.stderr.isTTY ? new Interview(process.stdin, process.stderr) : undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly roots: Root[],
  ) {}

  async connect(settings?: ClientSettings): Promise<Client> {
    const capabilities = { roots: {}, ...(this.interview && { elicitation: { form: {} } }) };
    const prepare = (client: Client) => client.setRequestHandler('roots/list', () => ({ roots: this.roots }));
    const client = await connectInProcess(this.runtime, {
      ...settings,
      capabilities,
      isExact: true,
      prepare,
    });
    if (this.interview) client.setRequestHandler('elicitation/create', ({ params }) => this.elicit(params));
    client.setNotificationHandler('notifications/message', ({ params: { level, data } }) => {
      this.display.clear();
      tell(`${level}: ${typeof data === 'string' ? data : stringifyJson(data)}`);
    });
    return client;
  }

  /** The host asks only for what `connect` has declared. */
  async answer({ method, params }: InputRequest): Promise<ElicitResult | { roots: Root[] }> {
    return method === 'roots/list' ? { roots: this.roots } : this.elicit(params as ElicitRequestParams);
  }

  private async elicit(params: ElicitRequestParams): Promise<ElicitResult> {
    this.display.clear();
    return this.interview && 'requestedSchema' in params ? this.interview.ask(params) : { action: 'decline' };
  }
}

export function rootOf(folder: string): Root {
  const path = resolve(folder);
  // The last dot makes a file, or a path through one, as absent as a path that is not there.
  if (!existsSync(`${path}/.`)) throw badSetup('usage', `--root ${folder} is not a folder.`);
  return { uri: pathToFileURL(path).href, name: basename(path) };
}
