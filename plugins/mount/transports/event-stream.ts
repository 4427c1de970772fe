// Reads JSON-RPC messages from server-sent events.
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { HttpResponse } from 'flowforge-mcp';
import type { Json } from '../json.js';
import type { UpstreamSettings } from '../upstream-settings.js';
import { MessageBuffer, readMessages, UnreadableMessage } from './messages.js';

export const EVENT_STREAM = 'text/event-stream';
/** Two line ends in a row, each of which may be LF, CR or CRLF. */
const BLANK_LINE = /\n\n|\n\r|\r\r/g;
const LEADING = /^(\xef\xbb\xbf)?\s*/;

export interface EventListener {
  message(message: Json): void;
  /** Called for an event that cannot be read. If this is unset, such an event ends the stream with an error. */
  unreadable?(failure: UnreadableMessage): void;
  /** HTTP+SSE names the address for its requests in an event. */
  endpoint?(address: string): void;
}

/** Reads a stream of server-sent events, and the streams that resume it. */
export class EventStream {
  lastEventId?: string;
  /** How long the server asks to wait before resuming. */
  retryMs?: number;
  /** Whether an event has held something other than JSON. */
  hadInvalidData = false;

  constructor(
    private readonly upstream: UpstreamSettings,
    private readonly listener: EventListener,
  ) {}

  /**
   * Resolves when the stream ends. The parser gets only whole events, so a partial one counts against the download
   * budget.
   */
  async read(response: HttpResponse): Promise<void> {
    const { unreadable } = this.listener;
    const event = new MessageBuffer(this.upstream, (reason) => unreadable || response.discard(reason));
    const type = response.headers.get('content-type') ?? '';
    const parser = createParser({
      onEvent: (parsed) => this.attempt(() => this.dispatch(parsed, type)),
      onRetry: (ms) => {
        this.retryMs = ms;
      },
    });
    let last = ' ';
    try {
      for await (const chunk of response.chunks(event.download)) {
        const text = last + chunk.toString('latin1');
        last = text.slice(-1);
        let from = 0;
        for (const { index } of text.matchAll(BLANK_LINE)) {
          event.add(chunk.subarray(from, index + 1));
          from = index + 1;
          // Latin-1 keeps each byte as it is. Only an event's data is decoded later, so a comment may hold any bytes.
          this.attempt(() => parser.feed(`${event.take().toString('latin1').replace(LEADING, '')}\n`));
        }
        if (from < chunk.length) event.add(chunk.subarray(from));
      }
    } finally {
      event.clear();
    }
  }

  private dispatch({ event, id, data }: EventSourceMessage, type: string): void {
    const bytes = Buffer.from(data, 'latin1');
    if (id) this.lastEventId = id;
    if (event === 'endpoint') this.listener.endpoint?.(bytes.toString());
    if (!data || (event && event !== 'message')) return;
    const messages = readMessages(bytes, this.upstream, type);
    if (!messages?.length) this.hadInvalidData = true;
    for (const message of messages ?? []) this.listener.message(message);
  }

  private attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      if (!(error instanceof UnreadableMessage && this.listener.unreadable)) throw error;
      this.listener.unreadable(error);
    }
  }
}

export function isEventStream({ headers }: HttpResponse): boolean {
  return headers.get('content-type')?.toLowerCase().startsWith(EVENT_STREAM) ?? false;
}
