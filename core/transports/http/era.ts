import { isLegacyRequest, SUPPORTED_PROTOCOL_VERSIONS } from '@modelcontextprotocol/server';
import { MODERN } from '../../model/invocation.js';
import { isObject } from '../../model/json.js';

/**
 * Whether a POST is from before 2026. Each era's route checks the message in full, so the SDK's classifier,
 * which would parse it once more, is asked only when the header and the body do not plainly agree.
 */
export function isLegacy(request: Request, body: unknown): boolean | Promise<boolean> {
  const revision = request.headers.get('mcp-protocol-version') ?? '';
  if (isObject(body) && isObject(body.params)) {
    const hasMeta = '_meta' in body.params;
    if (hasMeta && revision === MODERN) return false;
    if (!hasMeta && SUPPORTED_PROTOCOL_VERSIONS.includes(revision)) return true;
  }
  return isLegacyRequest(request, body);
}
