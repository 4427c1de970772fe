import { ProtocolError, ProtocolErrorCode, ResourceNotFoundError } from '@modelcontextprotocol/server';
import type { Catalog } from '../catalog/catalog.js';
import type { Item } from '../catalog/item.js';
import { hasScopes } from '../model/caller.js';
import { isObject, type JsonObject, preview } from '../model/json.js';
import type { Runtime, Visit } from './runtime.js';

/** The items that a request would use. HTTP asks this before the SDK has checked the request's shape. */
export function targetsOf(catalog: Catalog, method: unknown, params: unknown): Item[] {
  const { name, uri, ref, notifications } = isObject(params) ? params : ({} as JsonObject);
  const resource = (key: unknown) => (typeof key === 'string' ? catalog.findResource(key)?.item : undefined);
  const found = (...items: (Item | undefined)[]) => items.filter((item) => item !== undefined);
  switch (method) {
    case 'tools/call':
      return found(catalog.tools.get(name as string));
    case 'prompts/get':
      return found(catalog.prompts.get(name as string));
    case 'resources/read':
    case 'resources/subscribe':
      return found(resource(uri));
    case 'completion/complete':
      if (!isObject(ref)) return [];
      return found(
        ref.type === 'ref/prompt'
          ? catalog.prompts.get(ref.name as string)
          : catalog.resources.get(ref.uri as string),
      );
    case 'subscriptions/listen': {
      const uris = isObject(notifications) ? notifications.resourceSubscriptions : undefined;
      return Array.isArray(uris) ? found(...new Set(uris.map(resource))) : [];
    }
    default:
      return [];
  }
}

/** The one item that a request names, if it exists and the caller may use it. */
export function authorize(runtime: Runtime, { caller }: Visit, method: string, params: JsonObject): Item {
  const [item] = targetsOf(runtime.current.catalog, method, params);
  if (item && hasScopes(caller, item.scopes)) return item;
  runtime.audit.record({
    method,
    item,
    caller,
    outcome: item ? 'forbidden' : 'not_found',
    started: performance.now(),
  });
  if (item) {
    throw new ProtocolError(
      ProtocolErrorCode.InvalidRequest,
      `${item.name} needs these scopes: ${item.scopes.join(', ')}.`,
    );
  }
  if (method.startsWith('resources/')) throw new ResourceNotFoundError(String(params.uri));
  const { name, uri } = isObject(params.ref) ? params.ref : params;
  const kind = method === 'tools/call' ? 'tool' : name === undefined ? 'resource' : 'prompt';
  throw new ProtocolError(
    ProtocolErrorCode.InvalidParams,
    `Unknown ${kind} ${preview(name ?? uri)}. List the ${kind}s to see their names.`,
  );
}
