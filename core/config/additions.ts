// Merges what command-line flags add into a config, before it is checked.
import { isObject, type JsonObject } from '../model/json.js';

/** What `--mount` and `--openapi` add to a config. */
export interface Additions {
  readonly mount?: readonly string[];
  readonly apis?: { readonly api: JsonObject };
}

/** The config as written, with the additions. A part that has the wrong shape is left for the schema to refuse. */
export function withAdditions(written: unknown, added: Additions): unknown {
  if (!isObject(written)) return written;
  const { mount = [], apis = {} } = written;
  return {
    ...written,
    ...(added.mount && Array.isArray(mount) && { mount: [...mount, ...added.mount] }),
    ...(added.apis &&
      isObject(apis) && { apis: { ...apis, api: { ...(apis.api as JsonObject), ...added.apis.api } } }),
  };
}
