// The routes for trying a tool. One streams the call's questions and then its result, and the other takes the answers.
import {
  Catalog,
  type Class,
  inject,
  parseJson,
  Route,
  type RouteContext,
  ToolError,
  z,
} from 'flowforge-mcp';
import { Api, readJson } from './api.js';
import { Trial } from './trial.js';
import { Trials } from './trials.js';
import type { TryAnswer, TryEvent, TryRequest } from './try-types.js';

/** A proxy closes a response that is silent for long. */
const KEEP_ALIVE_MS = 15_000;

const TRY: z.ZodType<TryRequest> = z.object({ name: z.string(), arguments: z.string() });
const ANSWER: z.ZodType<TryAnswer> = z.object({
  id: z.string(),
  action: z.enum(['accept', 'decline']),
  content: z.string().optional(),
});

@Route({ method: 'POST', path: '/console/api/try', public: true })
class TryTool {
  constructor(
    @inject(Api) private readonly api: Api,
    @inject(Catalog) private readonly catalog: Catalog,
    @inject(Trials) private readonly trials: Trials,
  ) {}

  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'read', async (user) => {
      const { name, arguments: json } = await readJson(request, TRY);
      const args = objectIn(json, 'arguments');
      ctx.audit({ tried: name });
      const end = this.trials.begin(user);
      const { signal } = request;
      return streamEvents(async (send) => {
        try {
          send(await new Trial(this.trials, user, signal, send).run(this.catalog, name, args));
        } catch (err) {
          if (!(err instanceof ToolError || signal.aborted)) throw err;
          send({ type: 'failure', message: err instanceof ToolError ? err.message : 'It was cancelled.' });
        } finally {
          end();
        }
      });
    });
  }
}

@Route({ method: 'POST', path: '/console/api/try/answer', public: true })
class AnswerQuestion {
  constructor(
    @inject(Api) private readonly api: Api,
    @inject(Trials) private readonly trials: Trials,
  ) {}

  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'read', async (user) => {
      const { id, action, content } = await readJson(request, ANSWER);
      const filled = action === 'accept' &&
        content !== undefined && { content: objectIn(content, 'content') };
      this.trials.answer(id, { user, action, ...filled });
      ctx.audit({ answer: action });
    });
  }
}

export const tryRoutes: Class[] = [TryTool, AnswerQuestion];

function objectIn(json: string, field: string): Record<string, unknown> {
  try {
    const value = parseJson(json);
    if (Object.getPrototypeOf(value) === Object.prototype) return value as Record<string, unknown>;
  } catch {
    // The parser's message would quote the text, which may hold a secret.
  }
  throw new ToolError(`"${field}" must be the text of a JSON object.`);
}

/** A line of JSON for each event that `work` sends, until it ends. */
function streamEvents(work: (send: (event: TryEvent) => void) => Promise<void>): Response {
  let isOpen = true;
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      const write = (line: string) => isOpen && controller.enqueue(Buffer.from(`${line}\n`));
      const keepAlive = setInterval(write, KEEP_ALIVE_MS, '').unref();
      write('');
      work((event) => write(JSON.stringify(event)))
        .then(
          () => isOpen && controller.close(),
          (err) => controller.error(err),
        )
        .finally(() => {
          isOpen = false;
          clearInterval(keepAlive);
        });
    },
    cancel() {
      isOpen = false;
    },
  });
  return new Response(body, {
    headers: { 'content-type': 'application/x-ndjson', 'x-accel-buffering': 'no' },
  });
}
