// What the host and a script's worker thread send each other. They take turns: each `Input` gets one `Step`, and an empty one says that the thread is ready.

export interface WorkerData {
  readonly wasm: object;
  /** Its one element is set to interrupt the script. */
  readonly interrupt: Int32Array;
}

export interface Start {
  readonly code: string;
  readonly memoryBytes: number;
  readonly calls: number;
  readonly outputChars: number;
  readonly hasSearch: boolean;
}

export interface ToolCall {
  readonly id: number;
  readonly name: string;
  /** JSON. */
  readonly args: string;
  readonly line: number | undefined;
}

export interface Answer {
  readonly id: number;
  readonly isError: boolean;
  readonly text: string;
}

export type Input = Start | Answer;

export interface Failure {
  readonly message: string;
  readonly line?: number;
}

export interface Ending {
  readonly returned?: string;
  /** Whether `returned` is only the value of a last expression. */
  readonly isImplicit?: boolean;
  readonly failure?: Failure;
}

/** The script has run as far as it can: it has ended, or needs an answer. */
export interface Step {
  readonly calls: readonly ToolCall[];
  readonly ending?: Ending;
  /** The size of the sandbox's memory. */
  readonly bytes: number;
}

/** A line of the log is sent at once, so that it is not lost if the worker must be ended. */
export type Output = Step | { readonly log: string };
