import { LOOPBACK, UPSTREAM } from './settings.js';

process.argv.push('--host', LOOPBACK, '--port', '0', '--', process.execPath, UPSTREAM);
await import('../node_modules/mcp-proxy/dist/bin/mcp-proxy.mjs');
