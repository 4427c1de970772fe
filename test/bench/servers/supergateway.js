import { Server } from 'node:net';
import { LOOPBACK, UPSTREAM } from './settings.js';

// It has no flag for the address, and would listen on all of them.
const { listen } = Server.prototype;
Server.prototype.listen = function (port, onListening) {
  return listen.call(this, port, LOOPBACK, onListening);
};

// Without --stateful it starts the server anew for each request. Its default log repeats every message.
const flags = '--outputTransport streamableHttp --stateful --logLevel none --port 0'.split(' ');
process.argv.push('--stdio', `"${process.execPath}" "${UPSTREAM}"`, ...flags);
await import('../node_modules/supergateway/dist/index.js');
