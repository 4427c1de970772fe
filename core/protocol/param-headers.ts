import { isUtf8 } from 'node:buffer';
import type { Entry } from '../model/entry.js';
import { isObject } from '../model/json.js';
import { CODES, Failure } from '../model/outcome.js';
import type { Snapshot } from '../model/snapshot.js';
import { type ParamHeader, paramHeadersOf } from '../schema/param-headers.js';
import { idOf } from './messages.js';

const ENCODED = /^=\?base64\?(.*)\?=$/s;
const DECIMAL = /^-?\d+(\.\d+)?$/;

const headersByTool = new WeakMap<Entry, readonly ParamHeader[]>();

/**
 * Refuses a 2026 `tools/call` whose `Mcp-Param-*` headers differ from its `x-mcp-header` arguments, since a proxy
 * may have routed by them. The SDK checks this only for its own `McpServer`.
 */
export function checkParamHeaders(snapshot: Snapshot, body: unknown, headers: Headers): Failure | undefined {
  if (!isObject(body) || body.method !== 'tools/call' || !isObject(body.params)) return undefined;
  const { name: tool, arguments: args } = body.params;
  const entry = typeof tool === 'string' ? snapshot.get('tool', tool) : undefined;
  if (!entry) return undefined;
  if (!headersByTool.has(entry)) headersByTool.set(entry, paramHeadersOf(entry.listing.inputSchema ?? {}));
  for (const { path, name } of headersByTool.get(entry) ?? []) {
    const value = path.reduce(
      (node, key) => (isObject(node) && Object.hasOwn(node, key) ? node[key] : undefined),
      args,
    );
    const header = `Mcp-Param-${name}`;
    const problem = disagreement(headers.get(header), value ?? undefined);
    if (!problem) continue;
    const message = `The ${header} header ${problem}. It must repeat the argument "${path.join('.')}".`;
    const details = { code: CODES.headerMismatch, status: 400, id: idOf(body) };
    return new Failure('invalid_request', message, details);
  }
  return undefined;
}

function disagreement(sent: string | null, value: unknown): string | undefined {
  if (value === undefined) return undefined;
  if (sent === null) return 'is missing';
  const text = decode(sent);
  if (text === undefined) return 'is not valid Base64 of UTF-8';
  const isSame =
    typeof value === 'number'
      ? DECIMAL.test(text) && Number(text) === value
      : typeof value !== 'object' && text === String(value);
  return isSame ? undefined : 'differs from the body';
}

function decode(sent: string): string | undefined {
  const base64 = ENCODED.exec(sent)?.[1];
  if (base64 === undefined) return /[^\t -~]/.test(sent) ? undefined : sent;
  const bytes = Buffer.from(base64, 'base64');
  // Node's decoder overlooks bad padding and stray characters.
  return bytes.toString('base64') === base64 && isUtf8(bytes) ? bytes.toString() : undefined;
}
