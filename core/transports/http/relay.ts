// Passes a plugin's response on to the client, in a way that the host can cut off at any moment.
import type { Logger } from 'pino';

/**
 * A stream of `body` that ends when `cancel` aborts, and that aborts `cancel` when it ends. The HTTP server would print
 * a stream's error unmasked, so where there is a connection, `hangUp` closes it instead.
 */
export function relay(
  body: ReadableStream,
  cancel: AbortController,
  log: Logger,
  hangUp?: () => void,
): ReadableStream {
  const { signal } = cancel;
  const reader = body.getReader();
  let isWhole = false;
  return new ReadableStream(
    {
      start(controller) {
        whenAborted(signal, () => {
          if (isWhole) return;
          reader.cancel().catch(() => {});
          if (hangUp) hangUp();
          else controller.error(signal.reason);
        });
      },
      async pull(controller) {
        const chunk = await reader.read().catch((err) => log.error({ err }, "a route's response failed"));
        if (signal.aborted) return;
        if (chunk && !chunk.done) return controller.enqueue(chunk.value);
        isWhole = chunk !== undefined;
        if (isWhole) controller.close();
        cancel.abort();
      },
      cancel: () => cancel.abort(),
    },
    // Room for a few chunks, so that a short body ends whether or not anyone reads it.
    { highWaterMark: 4 },
  );
}

export function whenAborted(signal: AbortSignal, listener: () => void): void {
  if (signal.aborted) listener();
  else signal.addEventListener('abort', listener);
}
