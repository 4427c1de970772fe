// The host's requests that a client has yet to answer, such as elicitation, sampling and roots.
import { fieldsOf, type Json } from '../json.js';
import { REFUSED } from './host.js';
import { CANCELLED, notification, type Send } from './messages.js';

const MAX_OPEN = 1000;

/** A connection to the host. */
interface Asker {
  send(message: Json): Promise<void>;
}

export interface Question {
  readonly asker: Asker;
  /** As the host gave it. */
  readonly id: unknown;
  /** The request on whose stream it came. */
  readonly origin: number | undefined;
}

/** Each gets a new id. A restarted host counts from 0 again, and a late yes must not answer another question. */
export class Questions {
  private readonly open = new Map<unknown, Question>();
  private lastId = 0;
  private isClosed = false;

  constructor(private readonly toClient: Send) {}

  ask(request: Json, asker: Asker, origin: number | undefined): void {
    const question = { asker, id: request.id, origin };
    if (this.isClosed || this.open.size >= MAX_OPEN) return void decline(question);
    this.open.set(++this.lastId, question);
    this.toClient({ ...request, id: this.lastId });
  }

  /** Takes the client's answer. */
  answer(response: Json): void {
    const question = this.open.get(response.id);
    this.open.delete(response.id);
    void question?.asker.send({ ...response, id: question.id });
  }

  /** Tells the client that these questions need no answer any more. */
  withdraw(isOver: (question: Question) => boolean, params?: unknown): void {
    for (const [requestId, question] of this.open) {
      if (!isOver(question)) continue;
      this.open.delete(requestId);
      this.toClient(notification(CANCELLED, { ...fieldsOf(params), requestId }));
    }
  }

  /** The client can answer nothing more. */
  close(): void {
    this.isClosed = true;
    for (const question of this.open.values()) void decline(question);
    this.open.clear();
  }
}

function decline({ asker, id }: Question): Promise<void> {
  return asker.send({ jsonrpc: '2.0', id, error: { code: REFUSED, message: 'The client cannot answer.' } });
}
