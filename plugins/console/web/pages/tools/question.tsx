// A question that a call has for the person who tries it: a confirmation, a form or a link.
import { ExternalLink } from 'lucide-preact';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { TryQuestion } from '../../../api/try-types.js';
import { Button, CodeBlock, Dialog, DialogActions, Text } from '../../components/index.js';
import { SchemaForm } from './form/index.js';
import { Shapes } from './form/shape.js';
import { parsedOrNothing } from './form/value.js';
import type { Trial } from './use-trial.js';

export function Question({ question, trial }: { question: TryQuestion; trial: Trial }): VNode {
  const shapes = useMemo(
    () =>
      question.mode === 'form' && new Shapes(parsedOrNothing(question.schema) ?? null, question.secretNames),
    [question],
  );
  const yes = shapes && yesTo(shapes);
  const { id } = question;
  const accept = (content?: string) => trial.answer({ id, action: 'accept', content });
  const decline = <Button onClick={() => trial.answer({ id, action: 'decline' })}>Decline</Button>;

  return (
    <Dialog title={yes ? 'Confirm this call' : 'The call has a question'} onClose={trial.cancel}>
      <Text value={question.message} block />
      {question.mode === 'url' && (
        <>
          <p class="muted">
            It asks you to open a page of <strong>{new URL(question.url).host}</strong>.
          </p>
          <CodeBlock value={question.url} label="link" />
          <DialogActions>
            {decline}
            <a
              class="button"
              data-variant="primary"
              href={question.url}
              target="_blank"
              rel="noopener noreferrer"
              onClick={() => accept()}
            >
              <ExternalLink aria-hidden />
              Open link
            </a>
          </DialogActions>
        </>
      )}
      {yes && (
        <DialogActions>
          {decline}
          {/* The second click of a double click could otherwise confirm the next question. */}
          <Button variant="primary" onClick={({ detail }) => detail < 2 && accept(yes)}>
            Confirm
          </Button>
        </DialogActions>
      )}
      {shapes && !yes && (
        <SchemaForm shapes={shapes} label="Your answers" submitsOnEnter onSubmit={accept}>
          <DialogActions>
            {decline}
            <Button variant="primary" type="submit">
              Send
            </Button>
          </DialogActions>
        </SchemaForm>
      )}
    </Dialog>
  );
}

/** The content of a yes, if the form asks for no more than that. */
function yesTo(shapes: Shapes): string | undefined {
  const form = shapes.of(shapes.root);
  const [first, second] = shapes.propertiesOf(form);
  if (!first) return form.kind === 'object' ? '{}' : undefined;
  const { kind, keywords } = shapes.of(first.schema);
  const isPlain = first.name === 'confirm' && kind === 'boolean' && !keywords.has('description');
  return isPlain && !second ? '{"confirm":true}' : undefined;
}
