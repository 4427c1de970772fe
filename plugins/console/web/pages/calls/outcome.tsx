// How a call ended, in words and colour.
import type { VNode } from 'preact';
import { Badge, type Tone } from '../../components/index.js';

type Look = readonly [label: string, tone: Tone, meaning: string];

/** Red is a call that ran and went wrong, and amber one that was refused. */
export const OUTCOMES: ReadonlyMap<string, Look> = new Map([
  ['ok', ['OK', 'ok', 'It succeeded']],
  ['input_required', ['Input required', 'accent', 'It asked a question']],
  ['task_started', ['Task started', 'accent', 'It became a task']],
  ['error', ['Error', 'danger', 'It ran and failed']],
  ['timeout', ['Timeout', 'danger', 'It ran out of time']],
  ['internal_error', ['Internal error', 'danger', 'It failed unexpectedly']],
  ['unavailable', ['Unavailable', 'danger', 'The host could not serve it']],
  ['cancelled', ['Cancelled', 'neutral', 'It was cancelled']],
  ['denied', ['Denied', 'warn', 'A policy, a hook or the user refused it']],
  ['invalid_arguments', ['Invalid arguments', 'warn', 'Its arguments did not fit the schema']],
  ['forbidden', ['Forbidden', 'warn', 'The caller may not do this']],
  ['unauthenticated', ['Unauthenticated', 'warn', 'It had no valid credentials']],
  ['rate_limited', ['Rate limited', 'warn', 'The caller was over a limit']],
  ['not_found', ['Not found', 'warn', 'Nothing has that name']],
  ['invalid_request', ['Invalid request', 'warn', 'The request was malformed']],
  ['too_large', ['Too large', 'warn', 'It was over a size limit']],
]);

export function lookOf(outcome: string): Look {
  return OUTCOMES.get(outcome) ?? [outcome, 'neutral', outcome];
}

export function Outcome({ value }: { value: string }): VNode {
  const [label, tone] = lookOf(value);
  return (
    <Badge tone={tone} dot>
      {label}
    </Badge>
  );
}
