// The ten published servers, as entries of `mcpServers`. Each lists its tools without the network, and has no telemetry.
import { join } from 'node:path';
import { pathOf } from '../launch.js';

/** Several refuse to start without a key. They send it only in a call, and only `everything` is called. */
const KEY = 'not-a-real-key-0123456789';

const server = (script, args = [], env = {}) => ({
  command: process.execPath,
  args: [pathOf(`lazy/node_modules/${script}`), ...args],
  env,
});

export function publishedServers(folder) {
  return {
    amap: server('@amap/amap-maps-mcp-server/build/index.js', [], { AMAP_MAPS_API_KEY: KEY }),
    brave: server('@brave/brave-search-mcp-server/dist/index.js', [], { BRAVE_API_KEY: KEY }),
    chatwork: server('@chatwork/mcp-server/dist/index.js', [], { CHATWORK_API_TOKEN: KEY }),
    everything: server('@modelcontextprotocol/server-everything/dist/index.js'),
    files: server('@modelcontextprotocol/server-filesystem/dist/index.js', [folder]),
    memory: server('@modelcontextprotocol/server-memory/dist/index.js', [], {
      MEMORY_FILE_PATH: join(folder, 'memory.jsonl'),
    }),
    notion: server('@notionhq/notion-mcp-server/bin/cli.mjs', [], { NOTION_TOKEN: KEY }),
    playwright: server('@playwright/mcp/cli.js'),
    shortcut: server('@shortcut/mcp/dist/index.js', [], { SHORTCUT_API_TOKEN: KEY }),
    thinking: server('@modelcontextprotocol/server-sequential-thinking/dist/index.js'),
  };
}
