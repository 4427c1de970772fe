import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { RpcError } from 'flowforge-mcp';
import { fieldsOf, itemsOf, type Json, textIn } from '../json.js';
import { NoAnswer } from '../no-answer.js';
import type { RpcPeer, Sending } from './rpc-peer.js';

const MODERN = '2026-07-28';
const LEGACY = '2025-11-25';
const TASKS = 'io.modelcontextprotocol/tasks';
const PROBE_MS = 1000;
const CLIENT = {
  name: 'flowforge-mcp',
  version: createRequire(import.meta.url)('flowforge-mcp/package.json').version,
};
const APPS = 'io.modelcontextprotocol/ui';
// A 2025 server hears this once, for all callers. A question that a caller cannot take is refused when it comes.
// A server lists a tool's page only for a client that can show one, and a client that cannot will ignore it.
const ANY_CLIENT = {
  elicitation: { form: {}, url: {} },
  sampling: {},
  roots: { listChanged: true },
  extensions: { [APPS]: { mimeTypes: ['text/html;profile=mcp-app'] } },
};
// Of those that a caller declares, the ones that work through the host. Any other may change what a result means.
const EXTENSIONS = [TASKS, APPS];
// For the host's own 2026 requests, one of which cancels a task.
const OWN = { ...ANY_CLIENT, roots: {}, extensions: { ...ANY_CLIENT.extensions, [TASKS]: {} } };

export const INITIALIZE: Json = { protocolVersion: LEGACY, capabilities: ANY_CLIENT, clientInfo: CLIENT };

/** A connection on which a revision has been agreed. */
export class Session {
  readonly isModern: boolean;
  readonly capabilities: Json;
  readonly instructions: string | undefined;

  constructor(
    readonly peer: RpcPeer,
    readonly revision: string,
    { capabilities, instructions }: Json,
    private readonly timeoutMs: number,
  ) {
    this.isModern = revision === MODERN;
    this.capabilities = fieldsOf(capabilities);
    this.instructions = textIn(instructions);
  }

  /** A request of the host's own is given a deadline, unless it brings a signal. A call has its own. */
  request(method: string, params: Json = {}, sending: Sending = {}): Promise<Json> {
    const { listener, signal } = sending;
    const bounded =
      listener || signal ? sending : { ...sending, signal: AbortSignal.timeout(this.timeoutMs) };
    if (!this.isModern) return this.peer.request(method, params, bounded);
    const _meta = { ...fieldsOf(params._meta), ...envelope(listener?.capabilities) };
    return this.peer.request(method, { ...params, _meta }, bounded);
  }

  /** Whether the server declared this capability, or this flag of it. */
  offers(capability: string, flag?: string): boolean {
    const declared = this.capabilities[capability];
    return Boolean(flag ? fieldsOf(declared)[flag] : declared);
  }
}

/**
 * Agrees on 2026-07-28 if the server has it, else on an earlier revision. Without `probes`, the earlier ones are
 * tried first, for a server that does not survive a request before `initialize`.
 */
export async function negotiate(peer: RpcPeer, probes: boolean, timeoutMs: number): Promise<Session> {
  const isChild = peer.carrier.kind === 'stdio';
  const discover = async () => {
    const found = await peer.request('server/discover', { _meta: envelope() }).catch((error) => {
      // Over HTTP, a 2025 server may turn the probe down with any status.
      if (error instanceof NoAnswer && (isChild || error.kind === 'unreachable')) throw error;
      return undefined;
    });
    const isModern = found && itemsOf(found.supportedVersions).includes(MODERN);
    return isModern ? new Session(peer, MODERN, found, timeoutMs) : undefined;
  };
  const probe = probes ? discover() : undefined;
  // A child may ignore the probe, or just be slow to start. Over HTTP something always comes back.
  const patience = isChild ? [sleep(PROBE_MS, 'silent' as const, { ref: false })] : [];
  const early = await Promise.race([probe, ...patience]);
  if (early instanceof Session) return early;
  // A second 2026 request makes a slow server of both eras settle on that one, and refuse what follows.
  if (early === 'silent') peer.request('ping', { _meta: envelope() }).catch(() => {});
  try {
    return await initialize(peer, timeoutMs);
  } catch (error) {
    const late = error instanceof RpcError && (await (probe ?? discover()));
    if (late) return late;
    throw error;
  }
}

async function initialize(peer: RpcPeer, timeoutMs: number): Promise<Session> {
  const result = await peer.request('initialize', INITIALIZE);
  const revision = textIn(result.protocolVersion) ?? '';
  if (!/^202[45]-\d\d-\d\d$/.test(revision))
    throw new NoAnswer('refused', `it speaks the unknown revision "${revision.slice(0, 40)}"`);
  peer.carrier.agree?.(revision);
  await peer.notify('notifications/initialized');
  const session = new Session(peer, revision, result, timeoutMs);
  // Each client's own level is applied on the way out.
  if (session.offers('logging')) session.request('logging/setLevel', { level: 'debug' }).catch(() => {});
  return session;
}

function envelope(capabilities?: Json): Json {
  const { elicitation, sampling, roots, extensions: all }: Json = capabilities ?? OWN;
  const extensions =
    all && Object.fromEntries(Object.entries(fieldsOf(all)).filter(([name]) => EXTENSIONS.includes(name)));
  return {
    'io.modelcontextprotocol/protocolVersion': MODERN,
    'io.modelcontextprotocol/clientInfo': CLIENT,
    'io.modelcontextprotocol/clientCapabilities': { elicitation, sampling, roots, extensions },
    ...(capabilities && { 'io.modelcontextprotocol/logLevel': 'debug' }),
  };
}
