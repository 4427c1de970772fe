import type { Logger } from 'flowforge-mcp';
import type { Channel, Target } from '../channels/channel.js';
import type { Remote } from '../channels/remote.js';
import { Failure } from '../failure.js';
import { Connection, type ConnectionEvents } from './connection.js';
import { negotiate, type Session } from './session.js';

/** Opens sessions with one server, on whichever transport and revision it has. */
export class Dialer {
  private remote?: Remote;
  /** Whether a child is asked for 2026-07-28 before `initialize`. Some do not survive that. */
  private probes = true;
  private isFirst = true;

  constructor(
    readonly target: Target,
    readonly log: Logger,
  ) {}

  /** `adopt` is given each connection as it is made, to close when it is no longer wanted. It may throw. */
  async dial(events: ConnectionEvents, adopt: (connection: Connection) => void): Promise<Session> {
    const open = async (channel: Channel, probes: boolean) => {
      const connection = new Connection(channel, this.target, this.log, events);
      adopt(connection);
      await channel.start(connection);
      return negotiate(connection, probes, this.target.options.startMs);
    };
    return this.target.options.url ? this.dialRemote(open) : this.dialChild(open);
  }

  private async dialChild(open: Open): Promise<Session> {
    const { StdioChannel } = await import('../channels/stdio.js');
    const { isFirst, probes } = this;
    this.isFirst = false;
    try {
      return await open(new StdioChannel(this.target), probes);
    } catch (error) {
      const mayBeTheProbe = error instanceof Failure && error.kind === 'broken';
      if (!mayBeTheProbe) throw error;
      this.probes = !probes;
      if (isFirst) return this.dialChild(open);
      throw error;
    }
  }

  private async dialRemote(open: Open): Promise<Session> {
    const [{ Remote }, { HttpChannel }, { SseChannel }] = await Promise.all([
      import('../channels/remote.js'),
      import('../channels/http.js'),
      import('../channels/sse.js'),
    ]);
    this.remote ??= new Remote(this.target);
    const { remote } = this;
    const { type } = this.target.options;
    if (type === 'sse') return open(new SseChannel(remote), false);
    return open(new HttpChannel(remote), true).catch((error) => {
      const mayBeSse = !type && error instanceof Failure && error.kind === 'refused';
      if (!mayBeSse) throw error;
      return open(new SseChannel(remote), false).catch((second) => {
        throw second instanceof Failure && second.kind === 'unreachable' ? second : error;
      });
    });
  }
}

type Open = (channel: Channel, probes: boolean) => Promise<Session>;
