import { Client, EraNotSpoken, wireTo } from './client/client.js';
import { ServerProcess } from './launch.js';
import { percentile } from './statistics.js';

const PATIENCE_MS = 15_000;

/** A running server and its client. */
export class Entrant {
  constructor(setup) {
    this.setup = setup;
    this.label = setup.label ?? setup.server;
  }

  async start(era) {
    this.server = new ServerProcess(this.setup);
    const client = new Client(await wireTo(this.server), era, this.setup.headers);
    this.client = await this.server.watch(60_000, client.open());
    this.startMs = performance.now() - this.server.started;
  }

  /** Keeps `inFlight` requests going for `seconds`. Each that is sent is waited for, and counted. */
  async round(work, seconds, inFlight) {
    const latencies = [];
    const before = await this.server.ask('usage');
    const started = performance.now();
    const keepBusy = async () => {
      do {
        const sent = performance.now();
        await work(this.client);
        latencies.push(performance.now() - sent);
      } while (performance.now() - started < seconds * 1000);
    };
    await this.server.watch(
      seconds * 1000 + PATIENCE_MS,
      Promise.all(Array.from({ length: inFlight }, keepBusy)),
    );
    const elapsed = performance.now() - started;
    const { cpu, rss } = await this.server.ask('usage');
    this.client.wire.rest();
    return {
      requests: latencies.length,
      cpu: (cpu - before.cpu) / latencies.length,
      perSecond: (latencies.length / elapsed) * 1000,
      p99: percentile(latencies, 0.99),
      rss,
    };
  }

  /** Runs one step. A server that fails is stopped and left out from then on, and the others carry on. */
  async attempt(step) {
    if (this.failure) return;
    try {
      await step();
    } catch (error) {
      this.failure = error.message;
      this.isExcused = error instanceof EraNotSpoken && this.setup.server !== 'host';
      await this.stop();
    }
  }

  async stop() {
    this.client?.wire.rest();
    await this.server?.stop();
  }
}
