// Runs a tool, and follows its questions and its result. Leaving the page ends the call.
import { useEffect, useRef, useState } from 'preact/hooks';
import type { TryAnswer, TryEvent, TryRequest } from '../../../api/try-types.js';
import { post, request } from '../../api.js';
import { refetchAll } from '../../data.js';

export type TrialState = TryEvent | { readonly type: 'idle' | 'running' | 'cancelled' };

export interface Trial {
  readonly state: TrialState;
  readonly isBusy: boolean;
  run(call: TryRequest): void;
  answer(answer: TryAnswer): void;
  cancel(): void;
}

const CUT_OFF = 'The connection ended before the result came. The tool may have run, so look at its calls.';

export function useTrial(): Trial {
  const [state, setState] = useState<TrialState>({ type: 'idle' });
  const running = useRef<AbortController | undefined>(undefined);
  useEffect(() => () => running.current?.abort(), []);

  const end = (call: AbortController | undefined, last: TrialState) => {
    if (!call || running.current !== call) return;
    running.current = undefined;
    call.abort();
    setState(last);
    refetchAll();
  };
  const fail = (call: AbortController | undefined) => (error: Error) =>
    end(call, { type: 'failure', message: error.message });

  async function follow(body: TryRequest, call: AbortController): Promise<void> {
    const response = await request('try', { body, signal: call.signal });
    for await (const event of eventsOf(response)) {
      if (event.type !== 'question') return end(call, event);
      if (running.current === call) setState(event);
    }
    throw new Error(CUT_OFF);
  }

  return {
    state,
    isBusy: state.type === 'running' || state.type === 'question',
    run(body) {
      if (running.current) return;
      const call = new AbortController();
      running.current = call;
      setState({ type: 'running' });
      follow(body, call).catch(fail(call));
    },
    answer(answer) {
      setState({ type: 'running' });
      post('try/answer', answer).catch(fail(running.current));
    },
    cancel: () => end(running.current, { type: 'cancelled' }),
  };
}

/** It also ends when the connection breaks. */
async function* eventsOf({ body }: Response): AsyncGenerator<TryEvent> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (;;) {
    const chunk = await reader?.read().catch(() => undefined);
    if (!chunk || chunk.done) return;
    const lines = (rest + chunk.value).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) if (line) yield JSON.parse(line);
  }
}
