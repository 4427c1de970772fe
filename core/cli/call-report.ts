// What `call` does with or without --url: it shows the progress and the outcome, and gives the exit status.
import type { Writable } from 'node:stream';
import {
  type CallToolResult,
  type ContentBlock,
  type Progress,
  ProtocolError,
  type Root,
} from '@modelcontextprotocol/client';
import { RpcError } from '../authoring/errors.js';
import { stringifyJson } from '../model/exact-json.js';
import type { ClientSettings } from '../testing/connect.js';
import type { CallOptions } from '../testing/follow-task.js';
import type { ArgumentFlags } from './call-arguments.js';
import { clientSettings } from './call-client.js';
import type { ConfigFlags } from './config-flags.js';
import { ProgressDisplay } from './progress.js';
import { printableJson } from './report/printable.js';
import { shown, tell } from './terminal.js';

export interface CallFlags extends ConfigFlags, ArgumentFlags {
  readonly json?: boolean;
  readonly root?: readonly string[];
  readonly url?: string;
  readonly header?: readonly string[];
  readonly keyHeader?: string;
}

const INTERRUPTED = 130;
// The host has its own deadline for the tool. One in the client would also count the wait for a person's answer.
const NO_TIMEOUT = 2 ** 31 - 1;

export async function callAndReport(
  flags: CallFlags,
  roots: Root[],
  output: Writable,
  call: (settings: ClientSettings, options: CallOptions & { signal: AbortSignal }) => Promise<CallToolResult>,
): Promise<number> {
  const interrupt = new AbortController();
  const { signal } = interrupt;
  // Once only, so that a second Ctrl-C ends a slow shutdown.
  process.once('SIGINT', () => interrupt.abort()).once('SIGTERM', () => interrupt.abort());
  const display = new ProgressDisplay(process.stderr);
  // The SDK reports each round of a 2026 call's questions as progress.
  const onprogress = (now: Progress) =>
    now.message?.startsWith('Fulfilling input required') ? undefined : display.show(now);
  try {
    const calling = call(clientSettings(roots, display), {
      signal,
      timeout: NO_TIMEOUT,
      onprogress,
      onhold: tell,
    });
    return report(await calling.finally(() => display.clear()), flags, output);
  } catch (error) {
    if (signal.aborted) {
      tell('Cancelled.');
      return INTERRUPTED;
    }
    if (!(error instanceof ProtocolError || error instanceof RpcError)) throw error;
    tell(`${error.message} (JSON-RPC error ${error.code})`);
    return 1;
  }
}

function report(result: CallToolResult, { json }: CallFlags, output: Writable): number {
  const text = result.content.map(textOf).join('\n');
  if (json) output.write(`${printableJson(stringifyJson(result, 2))}\n`);
  else if (result.isError) tell(text);
  else output.write(shown(text, process.stdout));
  // The host's message is about client capabilities, which means nothing to a user of the command line.
  if (result.isError && /cannot be asked.*elicitation/.test(text))
    tell(
      'The tool has a question. To answer it, run this on a terminal, with stdin and stderr not redirected.',
    );
  return result.isError ? 1 : 0;
}

function textOf(block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'resource_link') return `[link: ${block.uri}]`;
  if (block.type !== 'resource') return `[${block.mimeType}; --json has its data]`;
  return 'text' in block.resource ? block.resource.text : `[${block.resource.uri}; --json has its data]`;
}
