// What the routes for trying a tool take and answer. The web app imports these types too.
// JSON that is a tool's own travels as text, so that long numbers stay exact.

/** The body of `POST /console/api/try`. Its response is a `TryEvent` a line. To hang up cancels the call. */
export interface TryRequest {
  readonly name: string;
  /** A JSON object. */
  readonly arguments: string;
}

/** The body of `POST /console/api/try/answer`. */
export interface TryAnswer {
  /** The question's. */
  readonly id: string;
  readonly action: 'accept' | 'decline';
  /** A JSON object, for a form that is accepted. */
  readonly content?: string;
}

export type QuestionBody = { readonly message: string } & (
  | { readonly mode: 'form'; readonly schema: string; readonly secretNames: readonly string[] }
  | { readonly mode: 'url'; readonly url: string }
);

export type TryQuestion = QuestionBody & { readonly type: 'question'; readonly id: string };

export type ResultBlock =
  | { readonly type: 'text'; readonly text: string; readonly label?: string }
  /** `data` is Base64, and `mimeType` that of a format which cannot hold a script. */
  | { readonly type: 'image'; readonly mimeType: string; readonly data: string }
  /** Describes what is not shown. */
  | { readonly type: 'note'; readonly text: string };

export interface ShownResult {
  readonly blocks: readonly ResultBlock[];
  /** Indented JSON. */
  readonly structured?: string;
  /** Whether some of it was left out for its size. */
  readonly isCut: boolean;
}

export interface TryResult extends ShownResult {
  readonly type: 'result';
  /** As in the audit trail, such as `ok`, `denied` or `invalid_arguments`. */
  readonly outcome: string;
  /** That of the call's last audit line. */
  readonly requestId?: string;
  /** The id of the request for approval that the call waits for. */
  readonly approval?: string;
  /** Without the time that the person took to answer. */
  readonly durationMs: number;
}

/** A result or a failure is the last. A failure is the console's own, as for a question that nobody answered. */
export type TryEvent = TryQuestion | TryResult | { readonly type: 'failure'; readonly message: string };
