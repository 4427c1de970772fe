// Finds one tool's input schema on a running host.
import { fieldsOf, isJson, itemsOf, type Json } from '../json.js';
import { readList } from '../upstream/lists.js';
import { rpcErrorOf } from '../upstream/rpc-peer.js';

const SEARCH_TOOL = 'find_tools';

/** From the list, or else from the host's search. `undefined` if neither has the tool. `ask` gives a whole response. */
export async function findSchema(
  name: unknown,
  ask: (method: string, params?: Json) => Promise<Json>,
  listBytes: number,
): Promise<Json | undefined> {
  const request = async (method: string, params?: Json) => {
    const { result, error } = await ask(method, params);
    if (isJson(error)) throw rpcErrorOf(error);
    return fieldsOf(result);
  };
  const listed = await readList({ supports: () => true, request }, 'tools', listBytes);
  let tool = named(name, listed);
  if (!tool && named(SEARCH_TOOL, listed)) {
    const found = await request('tools/call', { name: SEARCH_TOOL, arguments: { query: name } });
    tool = named(name, fieldsOf(found.structuredContent).tools);
  }
  return isJson(tool?.inputSchema) ? tool.inputSchema : undefined;
}

function named(name: unknown, tools: unknown): Json | undefined {
  return itemsOf(tools)
    .map(fieldsOf)
    .find((tool) => tool.name === name);
}
