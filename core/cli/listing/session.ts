import { once } from 'node:events';
import { Client, ProtocolErrorCode, type Transport } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { isObject } from './subject.js';

interface Page {
  readonly tools?: unknown;
  readonly nextCursor?: unknown;
}

export interface SessionOptions {
  /** For everything from connecting to the last page. */
  readonly timeoutMs: number;
  /** How long to wait for an answer to the question that tells a 2026 server from a 2025 one. */
  readonly probeMs?: number;
  /** The transport is older than 2026-07-28, so there is no need to ask. */
  readonly isLegacy?: boolean;
  /** A courtesy to the server once the list is in. It may fail. */
  readonly leave?: () => Promise<void>;
}

/** Connects in either era and lists every tool. The transport is closed by the time this settles. */
export async function listTools(
  transport: Transport,
  { timeoutMs, probeMs, isLegacy, leave }: SessionOptions,
): Promise<unknown[]> {
  closeOnce(transport);
  const client = new Client(
    { name: 'flowforge-mcp-check', version: '1' },
    { versionNegotiation: { mode: isLegacy ? 'legacy' : 'auto', probe: { timeoutMs: probeMs } } },
  );
  const deadline = new AbortController();
  const timer = setTimeout(() => {
    deadline.abort();
    // The SDK's probe takes no signal, but it ends when its transport closes.
    transport.close().catch(() => {});
  }, timeoutMs);
  const limits = { signal: deadline.signal, timeout: timeoutMs };
  try {
    // An event stream that never names its endpoint heeds neither the signal nor its own closing.
    await Promise.race([client.connect(transport, limits), once(deadline.signal, 'abort')]);
    deadline.signal.throwIfAborted();
    const tools = await readPages(pageReader(client, transport, limits));
    await leave?.().catch(() => {});
    return tools;
  } catch (error) {
    if (deadline.signal.aborted) throw new Error(`no complete answer came within ${timeoutMs / 1000} s`);
    const hasNoTools = client.getServerCapabilities() && !client.getServerCapabilities()?.tools;
    if (hasNoTools && isObject(error) && error.code === ProtocolErrorCode.MethodNotFound) return [];
    throw error;
  } finally {
    clearTimeout(timer);
    await transport.close();
  }
}

/** A second `close()` of the SDK's transport returns at once, while the first is still ending the process. */
function closeOnce(transport: Transport): void {
  const close = transport.close.bind(transport);
  let closing: Promise<void> | undefined;
  transport.close = () => {
    closing ??= close();
    return closing;
  };
}

/**
 * The SDK refuses a whole page over one badly formed tool, whatever result schema it is given. Those are the
 * tools worth checking, so each page is taken off the wire and the SDK is shown an empty one.
 */
function pageReader(
  client: Client,
  transport: Transport,
  limits: { signal: AbortSignal; timeout: number },
): (cursor: string | undefined) => Promise<Page> {
  let page: Page = {};
  const deliver = transport.onmessage;
  transport.onmessage = (message, extra) => {
    if ('result' in message) {
      page = { tools: message.result.tools, nextCursor: message.result.nextCursor };
      Object.assign(message.result, { tools: [], nextCursor: undefined });
    }
    deliver?.(message, extra);
  };
  return async (cursor) => {
    await client.request({ method: 'tools/list', params: { cursor } }, z.unknown(), limits);
    return page;
  };
}

async function readPages(readPage: (cursor: string | undefined) => Promise<Page>): Promise<unknown[]> {
  const pages: unknown[][] = [];
  const cursors = new Set<string>();
  for (let cursor: string | undefined; ; ) {
    const { tools, nextCursor } = await readPage(cursor);
    if (!Array.isArray(tools)) throw new Error('its tools/list result has no "tools" array');
    pages.push(tools);
    if (nextCursor === undefined || nextCursor === null) return pages.flat();
    if (typeof nextCursor !== 'string') throw new Error('its "nextCursor" is not a string');
    if (cursors.has(nextCursor)) throw new Error('it repeats a pagination cursor, so its list never ends');
    cursors.add(nextCursor);
    cursor = nextCursor;
  }
}
