// The handshake with a mounted server, in 2026-07-28 or an earlier revision, and the session that results from it.
import { setTimeout as sleep } from 'node:timers/promises';
import { RpcError, VERSION } from 'flowforge-mcp';
import { fieldsOf, itemsOf, type Json, textIn } from '../json.js';
import { NoAnswer } from '../no-answer.js';
import type { RequestOptions, RpcPeer } from './rpc-peer.js';

export const MODERN = '2026-07-28';
const LEGACY = '2025-11-25';
const TASKS = 'io.modelcontextprotocol/tasks';
const PROBE_MS = 1000;
const CLIENT = { name: 'flowforge-mcp', version: VERSION };
const APPS = 'io.modelcontextprotocol/ui';
// A 2025 server is told the capabilities once, for all callers, so all are declared. A question that its caller does
// not support is refused when it comes. Apps are declared because a server lists a tool's page only then.
const ALL_CAPABILITIES = {
  elicitation: { form: {}, url: {} },
  sampling: {},
  roots: { listChanged: true },
  extensions: { [APPS]: { mimeTypes: ['text/html;profile=mcp-app'] } },
};
// The extensions of a caller that are passed on. An unknown one might change what a result means.
const FORWARDED_EXTENSIONS = [TASKS, APPS];
// For the host's own 2026 requests. They declare tasks, since `tasks/cancel` is one of them.
const HOST_CAPABILITIES = {
  ...ALL_CAPABILITIES,
  roots: {},
  extensions: { ...ALL_CAPABILITIES.extensions, [TASKS]: {} },
};

export const INITIALIZE: Json = {
  protocolVersion: LEGACY,
  capabilities: ALL_CAPABILITIES,
  clientInfo: CLIENT,
};

export const SERVER_INFO = 'io.modelcontextprotocol/serverInfo';

/** A connection on which a revision has been agreed. */
export class UpstreamSession {
  readonly isModern: boolean;
  readonly capabilities: Json;
  readonly instructions: string | undefined;
  /** What the server is for. Its title stands in only if it has no instructions, which say more. */
  readonly description: string | undefined;

  constructor(
    readonly peer: RpcPeer,
    readonly revision: string,
    { capabilities, instructions, serverInfo, _meta }: Json,
    private readonly timeoutMs: number,
  ) {
    this.isModern = revision === MODERN;
    this.capabilities = fieldsOf(capabilities);
    this.instructions = textIn(instructions);
    const { description, title } = fieldsOf(serverInfo ?? fieldsOf(_meta)[SERVER_INFO]);
    this.description = textIn(description) ?? (this.instructions ? undefined : textIn(title));
  }

  /** A request with neither a call nor a signal gets a timeout here. A call has its own deadline. */
  request(method: string, params: Json = {}, options: RequestOptions = {}): Promise<Json> {
    const { call, signal } = options;
    const bounded = call || signal ? options : { ...options, signal: AbortSignal.timeout(this.timeoutMs) };
    if (!this.isModern) return this.peer.request(method, params, bounded);
    const _meta = { ...fieldsOf(params._meta), ...envelope(call?.capabilities) };
    return this.peer.request(method, { ...params, _meta }, bounded);
  }

  /** Whether the server declared this capability, or this flag of it. */
  supports(capability: string, flag?: string): boolean {
    const declared = this.capabilities[capability];
    return Boolean(flag ? fieldsOf(declared)[flag] : declared);
  }
}

/**
 * Agrees on 2026-07-28 if the server has it, else on an earlier revision. Without `probes`, the earlier ones are
 * tried first, for a server that does not survive a request before `initialize`.
 */
export async function negotiate(peer: RpcPeer, probes: boolean, timeoutMs: number): Promise<UpstreamSession> {
  const isChild = peer.transport.kind === 'stdio';
  const discover = async () => {
    const found = await peer.request('server/discover', { _meta: envelope() }).catch((error) => {
      // Over HTTP, a 2025 server may turn the probe down with any status.
      if (error instanceof NoAnswer && (isChild || error.kind === 'unreachable')) throw error;
      return undefined;
    });
    const isModern = found && itemsOf(found.supportedVersions).includes(MODERN);
    return isModern ? new UpstreamSession(peer, MODERN, found, timeoutMs) : undefined;
  };
  const probe = probes ? discover() : undefined;
  // A child may ignore the probe, or just be slow to start. Over HTTP something always comes back.
  const timeout = isChild ? [sleep(PROBE_MS, 'silent' as const, { ref: false })] : [];
  const early = await Promise.race([probe, ...timeout]);
  if (early instanceof UpstreamSession) return early;
  // A second 2026 request makes a slow server that has both eras choose 2026, and refuse the `initialize` that follows.
  if (early === 'silent') peer.request('ping', { _meta: envelope() }).catch(() => {});
  try {
    return await initialize(peer, timeoutMs);
  } catch (error) {
    const late = error instanceof RpcError && (await (probe ?? discover()));
    if (late) return late;
    throw error;
  }
}

/** Agrees on a revision before 2026-07-28. */
export async function initialize(peer: RpcPeer, timeoutMs: number): Promise<UpstreamSession> {
  const result = await peer.request('initialize', INITIALIZE);
  const revision = textIn(result.protocolVersion) ?? '';
  if (!/^202[45]-\d\d-\d\d$/.test(revision))
    throw new NoAnswer('refused', `it speaks the unknown revision "${revision.slice(0, 40)}"`);
  peer.transport.setRevision?.(revision);
  await peer.notify('notifications/initialized');
  const session = new UpstreamSession(peer, revision, result, timeoutMs);
  // Ask for every log line. The host filters them by each client's own level.
  if (session.supports('logging')) session.request('logging/setLevel', { level: 'debug' }).catch(() => {});
  return session;
}

/** The `_meta` of a 2026 request: a caller's, with its capabilities, or else the host's own. */
export function envelope(capabilities?: Json): Json {
  const { elicitation, sampling, roots, extensions: all }: Json = capabilities ?? HOST_CAPABILITIES;
  const extensions =
    all &&
    Object.fromEntries(Object.entries(fieldsOf(all)).filter(([name]) => FORWARDED_EXTENSIONS.includes(name)));
  return {
    'io.modelcontextprotocol/protocolVersion': MODERN,
    'io.modelcontextprotocol/clientInfo': CLIENT,
    'io.modelcontextprotocol/clientCapabilities': { elicitation, sampling, roots, extensions },
    ...(capabilities && { 'io.modelcontextprotocol/logLevel': 'debug' }),
  };
}
