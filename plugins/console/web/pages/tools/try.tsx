// Trying a tool: its form, the questions of the call, and the result.
import { Play } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { ToolDetail } from '../../../api/tools-types.js';
import { Button, Card, Notice, Text } from '../../components/index.js';
import { useSession } from '../../session.js';
import { SchemaForm } from './form/index.js';
import type { Shapes } from './form/shape.js';
import { Question } from './question.js';
import { Result } from './result.js';
import { useTrial } from './use-trial.js';

export function TryCard({ tool, shapes }: { tool: ToolDetail; shapes: Shapes }): VNode {
  const session = useSession();
  const trial = useTrial();
  const ending = useRef<HTMLDivElement>(null);
  const { state, isBusy } = trial;
  const isReadOnly = tool.effect === 'read-only';
  const obstacle =
    tool.state !== 'served'
      ? 'It is not served, so nobody can call it.'
      : !isReadOnly &&
        !session.can.admin &&
        'It is not marked read-only, so trying it needs the scope console:admin.';
  const result = state.type === 'result' ? state : undefined;
  const isInvalid = result?.outcome === 'invalid_arguments';
  const verdict = isInvalid
    ? result.blocks.map((block) => ('text' in block ? block.text : '')).join('\n')
    : undefined;
  useLayoutEffect(() => {
    if (state.type !== 'idle' && !isBusy) ending.current?.scrollIntoView({ block: 'nearest' });
  }, [state]);

  return (
    <Card
      title="Try it"
      description={
        <>
          A real call, made as <Text value={session.name} />. Your scopes and the host's policies apply.
        </>
      }
    >
      <SchemaForm
        key={tool.listing}
        shapes={shapes}
        label="Arguments"
        verdict={verdict}
        submitsOnEnter={isReadOnly}
        onSubmit={(json) => trial.run({ name: tool.name, arguments: json })}
      >
        {obstacle ? (
          <Notice>{obstacle}</Notice>
        ) : (
          tool.effect === 'destructive' && <Notice tone="warn">This tool may change or delete data.</Notice>
        )}
        <div class="row">
          <Button
            type="submit"
            variant={tool.effect === 'destructive' ? 'danger' : 'primary'}
            icon={Play}
            busy={isBusy}
            title="Ctrl+Enter"
            aria-keyshortcuts="Control+Enter Meta+Enter"
            disabled={Boolean(obstacle)}
          >
            Run
          </Button>
          {isBusy && (
            <Button
              onClick={({ currentTarget }) => {
                (currentTarget.previousElementSibling as HTMLElement).focus();
                trial.cancel();
              }}
            >
              Cancel
            </Button>
          )}
          <span class="muted small" role="status">
            {isBusy && 'Waiting for the result…'}
          </span>
        </div>
      </SchemaForm>
      {state.type === 'question' && <Question key={state.id} question={state} trial={trial} />}
      <div ref={ending} class="tools-ending">
        {result && !isInvalid && <Result result={result} />}
        {state.type === 'cancelled' && (
          <Notice role="status" title="Cancelled">
            Whatever the tool had already done stays done.
          </Notice>
        )}
        {state.type === 'failure' && (
          <Notice tone="danger" role="alert" title="No result">
            <Text value={state.message} />
          </Notice>
        )}
      </div>
    </Card>
  );
}
