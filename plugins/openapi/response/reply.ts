// Turns an API's HTTP response into a tool result, within the limits on its size and with secrets masked.
import {
  type Context,
  clip,
  decodeText,
  type HttpResponse,
  isSafeToParse,
  NetworkError,
  type Reply,
  reply,
  type Secrets,
} from 'flowforge-mcp';
import { isJsonType, isTextType, withoutQuery } from '../http.js';
import type { SendResult } from '../request/send.js';
import type { Endpoint } from '../tool/endpoint.js';
import { assertComplete, binaryBlock, holdsSecret, isMedia, textOf } from './content.js';
import { askForLess, maySelect, type ResponseLimits } from './limits.js';
import { headerNotes, MAX_QUOTE, SUCCEEDED, shorten, statusOf } from './notes.js';
import { type Selection, select } from './selection.js';

/** Asks the results plugin to keep a result, and to show no more than this many characters of it. */
const MAX_CHARS = 'flowforge-mcp/max-chars';
/** Tells the tool that made a nested call how many of the last text blocks are notes. */
const NOTES = 'flowforge-mcp/notes';
const FAILURE_BYTES = 64 * 1024;
/** Even with every byte escaped, this fits in a result that is kept. */
const KEPT_FAILURE_BYTES = 4 * 1024 * 1024;
const FAILURE_PREVIEW = 2500;
const TURN_ON_RESULTS = 'The operator can turn on `results`, which lets a large answer be read in parts.';

export interface ReplyOptions extends ResponseLimits {
  readonly endpoint: Endpoint;
  readonly ctx: Context;
  readonly paths: readonly string[];
  /** The host masks results too, but it cannot recognise a truncated secret, and does not know a caller's own. */
  readonly secrets: Secrets;
  /** Lines to add after the body. */
  readonly notes: readonly string[];
  /** Lines that say that the call may not have done what was meant. */
  readonly warnings: readonly string[];
}

/** The body is the first content block by itself, so that it parses. Any notes follow in a second block. */
export function toReply(received: SendResult, options: ReplyOptions): Promise<Reply> {
  return new ReplyBuilder(received, options).build();
}

class ReplyBuilder {
  private readonly response: HttpResponse;
  private readonly type: string;
  private readonly status: string;
  private readonly isWrite: boolean;
  /** The most that the body may take in the result. */
  private readonly room: number;
  private readonly notes: string[];
  private readonly warnings: string[];

  constructor(
    private readonly received: SendResult,
    private readonly options: ReplyOptions,
  ) {
    const { endpoint, keptBytes, maxBytes } = options;
    this.response = received.response;
    this.type = this.response.headers.get('content-type') ?? '';
    this.status = statusOf(this.response);
    this.isWrite = endpoint.method !== 'GET';
    this.room = isMedia(this.type) ? maxBytes : (keptBytes ?? maxBytes);
    this.notes = [...headerNotes(this.response, endpoint.method).map(this.quote), ...options.notes];
    this.warnings = [...options.warnings];
  }

  async build(): Promise<Reply> {
    const { response, writeResponse } = this.received;
    if (writeResponse === response) {
      // A 302 may also lead to a login.
      const isDone = response.status === 303;
      const advice = isDone ? SUCCEEDED : 'It may have been carried out: check before you send it again.';
      return this.message(
        `The API answered ${this.status}, but its Location could not be read. ${advice}`,
        !isDone,
      );
    }
    if (writeResponse) {
      const location = writeResponse.headers.get('location');
      this.notes.unshift(
        this.quote(
          `The API answered ${statusOf(writeResponse)}. This was read from its Location: ${location}`,
        ),
      );
    }
    return response.ok || response.status === 304 ? this.success() : this.failure();
  }

  private async failure(): Promise<Reply> {
    const { secrets, budget, keptBytes, jsonBytes, answerBytes } = this.options;
    const limit = keptBytes ? KEPT_FAILURE_BYTES : FAILURE_BYTES;
    const bytes = await this.response.readStart(limit, budget);
    const isCut = bytes.length === limit;
    if (this.response.status < 400) this.notes.push('The redirect was not followed.');
    const text = decodeText(bytes, this.type, isCut);
    if (text === undefined) this.notes.push('Its body is not text in the encoding that it declares.');
    const json = text && isSafeToParse(text, jsonBytes) ? select(text, [], false, this.quote) : undefined;
    const body = secrets.mask(json?.text ?? text ?? '');
    const lead = [`The API answered ${this.status}.`, ...this.lines()];
    if (!keptBytes || body.length <= MAX_QUOTE)
      return this.reply({ text: [...lead, shorten(body)].filter(Boolean).join('\n'), isError: true });
    // The cut may have split a secret, which is then not masked.
    const whole = isCut ? `${clip(body, Math.max(body.length - FAILURE_BYTES, MAX_QUOTE))} (cut)` : body;
    // In a block of its own, JSON stays valid when it is cut.
    return this.reply(
      { text: lead.join('\n'), content: [{ type: 'text', text: whole }], isError: true },
      Math.min(FAILURE_PREVIEW, answerBytes),
    );
  }

  private async success(): Promise<Reply> {
    const { response, type, options } = this;
    const mayBeSelected = isJsonType(type);
    const bytes = await response
      .read(mayBeSelected ? options.jsonBytes : this.room, options.budget)
      .catch((error) => {
        if (error instanceof NetworkError && (error.code === 'TOO_LARGE' || error.code === 'NO_ROOM'))
          return error.code;
        throw error;
      });
    if (bytes === 'TOO_LARGE')
      return mayBeSelected ? this.beyondSelect(`${options.jsonBytes} bytes`) : this.tooLarge();
    if (bytes === 'NO_ROOM') {
      const room = 'there is room for while other large answers arrive (limits.downloadBytes)';
      return this.withoutBody(
        `more than ${room}`,
        'Try again shortly.',
        askForLess(options.endpoint, options.ctx),
      );
    }
    if (bytes.length === 0) return this.message(`The API answered ${this.status}, with no content.`);
    if (response.status === 202 || response.status === 206)
      this.notes.unshift(`The API answered ${this.status}.`);
    const text = textOf(bytes, type);
    return text === undefined ? this.file(bytes) : this.text(bytes, text);
  }

  private file(bytes: Buffer): Reply {
    const { type } = this;
    const { secrets } = this.options;
    assertComplete(this.response, bytes, undefined);
    const size = (bytes.length * 4) / 3;
    if (size > this.room) return this.tooLarge();
    const isText = isJsonType(type) || isTextType(type);
    if (holdsSecret(bytes, isText, secrets))
      return this.withoutBody('a file that holds a credential', 'It cannot be shown.');
    if (isText)
      this.notes.push(
        'The answer is given as bytes, because it is not text in the encoding that it declares.',
      );
    return this.body(
      { content: [binaryBlock(bytes, type, secrets.mask(withoutQuery(this.received.url)))] },
      size,
    );
  }

  private text(bytes: Buffer, received: string): Reply {
    const { paths, secrets, jsonBytes, keptBytes } = this.options;
    const isWanted = isJsonType(this.type) || paths.length > 0;
    const isTooComplex = isWanted && !isSafeToParse(received, jsonBytes);
    if (isTooComplex && !keptBytes)
      return this.beyondSelect('the host can parse: millions of objects, arrays or numbers');
    const json = isWanted && !isTooComplex ? select(received, paths, this.isWrite, this.quote) : undefined;
    if (!json && !isTooComplex) assertComplete(this.response, bytes, received);
    if (json?.warning) this.warnings.push(json.warning);
    else if (!json && paths.length > 0) {
      const cause = isTooComplex ? 'has too many values' : 'is not JSON';
      this.warnings.push(`select was not applied, because the answer ${cause}.`);
    }
    const unmasked = json?.text ?? received;
    // Check the size first, to avoid masking a text that will be refused.
    if (unmasked.length > this.room) return this.tooLarge(json);
    const text = json ? secrets.maskJson(unmasked) : secrets.mask(unmasked);
    // The text is sent as a JSON string, so its escapes count too.
    const size = Buffer.byteLength(JSON.stringify(text));
    return size > this.room ? this.tooLarge(json) : this.body({ text }, size);
  }

  /** The advice names only what this tool has. */
  private tooLarge(json?: Selection): Reply {
    const { endpoint, ctx, keptBytes } = this.options;
    const selecting = json?.isSelected
      ? 'That is after select. Select fewer fields.'
      : 'Pass select to keep only the fields that you need.';
    const fields = maySelect(endpoint, ctx) && json?.fields();
    return this.withoutBody(
      `more than the ${this.room} bytes that a result may hold`,
      fields ? `${selecting} Its fields: ${fields}.` : '',
      askForLess(endpoint, ctx),
      keptBytes || isMedia(this.type) ? '' : TURN_ON_RESULTS,
    );
  }

  private beyondSelect(room: string): Reply {
    const { endpoint, ctx } = this.options;
    const verdict = maySelect(endpoint, ctx) ? 'It is too large even for select.' : '';
    return this.withoutBody(`more than ${room}`, verdict, askForLess(endpoint, ctx));
  }

  private withoutBody(what: string, ...advice: string[]): Reply {
    // A write that is reported as failed would be sent again.
    const next = this.isWrite ? [SUCCEEDED] : advice.filter(Boolean);
    return this.message(
      [`The API answered ${this.status}, but with ${what}.`, ...next].join(' '),
      !this.isWrite,
    );
  }

  private message(lead: string, isError?: boolean): Reply {
    const text = [lead, ...this.lines()].join('\n');
    if (isError || !this.options.ctx.isNested) return this.reply({ text, isError });
    // Code would take the sentence for the body.
    return this.reply({ text: '', content: [{ type: 'text', text }], _meta: { [NOTES]: 1 } });
  }

  private body({ text, content = [] }: Reply, size: number): Reply {
    const { answerBytes, ctx } = this.options;
    const notes = this.lines().join('\n');
    const blocks = notes ? [...content, { type: 'text' as const, text: notes }] : content;
    const _meta = notes && ctx.isNested ? { [NOTES]: 1 } : undefined;
    return this.reply({ text, content: blocks, _meta }, size > answerBytes ? answerBytes : undefined);
  }

  private reply(parts: Reply, maxChars?: number): Reply {
    return reply(maxChars ? { ...parts, _meta: { ...parts._meta, [MAX_CHARS]: maxChars } } : parts);
  }

  private lines(): string[] {
    return [...this.warnings, ...this.notes];
  }

  private readonly quote = (text: string): string => shorten(this.options.secrets.mask(text));
}
