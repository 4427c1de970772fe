// Preloaded into every server alike. It is idle unless the benchmark asks it something.
import { writeFileSync } from 'node:fs';
import { Server } from 'node:net';

// Each server takes any free port, and not all of them can say which.
const { listen } = Server.prototype;
Server.prototype.listen = function (...args) {
  this.once('listening', () => process.send({ port: this.address().port }));
  return listen.apply(this, args);
};

let inspector;

const COMMANDS = {
  // Of the whole process: the collector's, the compiler's and any worker's threads too.
  usage() {
    const { user, system } = process.cpuUsage();
    return { cpu: user + system, rss: process.memoryUsage.rss() };
  },
  async collect() {
    // Finalizers run between collections, and free more.
    for (let pass = 0; pass < 3; pass++) {
      globalThis.gc();
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    return process.memoryUsage();
  },
  async startProfile() {
    const { Session } = await import('node:inspector/promises');
    inspector = new Session();
    inspector.connect();
    await inspector.post('Profiler.enable');
    await inspector.post('Profiler.setSamplingInterval', { interval: 250 });
    await inspector.post('Profiler.start');
  },
  async stopProfile(file) {
    writeFileSync(file, JSON.stringify((await inspector.post('Profiler.stop')).profile));
    inspector.disconnect();
  },
};

process.on('message', async ({ id, command, argument }) =>
  process.send({ id, value: await COMMANDS[command](argument) }),
);
process.on('disconnect', () => process.exit());
