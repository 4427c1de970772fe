// Runs a change for a form or a button, and says whether it is running and why it failed.
import { useState } from 'preact/hooks';
import { refetchAll } from './data.js';

export interface Action {
  readonly busy: boolean;
  readonly error?: string;
  /** Afterwards, all that is shown is loaded again. */
  run(change: () => Promise<unknown>): Promise<void>;
}

/** `onError` is for a button that has no place for its error. */
export function useAction(onError?: (message: string) => void): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false });
  return {
    ...state,
    async run(change) {
      if (state.busy) return;
      setState({ busy: true });
      const error = await change().then(
        () => undefined,
        (failure: Error) => failure.message,
      );
      setState({ busy: false, error });
      if (error) onError?.(error);
      refetchAll();
    },
  };
}
