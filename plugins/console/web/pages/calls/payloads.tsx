// A call's arguments and result, or why they are not shown.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { CallDetail, Payload, Payloads } from '../../../api/calls-types.js';
import { Badge, CodeBlock, Loaded, Section, Segmented } from '../../components/index.js';
import { useData } from '../../data.js';
import { indentJson } from '../../format.js';
import { useSession } from '../../session.js';

const HOW_TO_KEEP = (
  <>
    To keep them for later calls, set <code>{'history: { payloads: true }'}</code>.
  </>
);

const FORMS = [
  ['text', 'Text'],
  ['json', 'JSON'],
] as const;

function Value({ title, payload }: { title: string; payload: Payload }): VNode {
  const [form, setForm] = useState<'text' | 'json'>('text');
  return (
    <Section
      title={title}
      actions={
        <div class="row">
          {payload.isAltered && <Badge>Partly hidden or cut</Badge>}
          {payload.text && (
            <Segmented label={`${title} as`} options={FORMS} value={form} onChange={setForm} />
          )}
        </div>
      }
    >
      <CodeBlock value={indentJson(payload[form] || payload.json)} label={title.toLowerCase()} />
    </Section>
  );
}

export function CallPayloads({
  detail: { call, hasPayloads, keepsPayloads },
}: {
  detail: CallDetail;
}): VNode {
  const isShown = useSession().can.payloads && hasPayloads;
  const state = useData<Payloads>(isShown ? 'calls/payloads' : undefined, { id: call.id });
  if (!isShown)
    return (
      <Section title="Arguments and result">
        <p class="muted call-note">
          {hasPayloads ? (
            <>
              Seeing them needs the scope <code>console:payloads</code>.
            </>
          ) : (
            <>They were not kept. {!keepsPayloads && HOW_TO_KEEP}</>
          )}
        </p>
      </Section>
    );
  return (
    <Loaded state={state}>
      {({ arguments: args, result }) => (
        <>
          {args && <Value title="Arguments" payload={args} />}
          {result && <Value title="Result" payload={result} />}
          {!result && !keepsPayloads && <p class="muted call-note">Results are not kept. {HOW_TO_KEEP}</p>}
        </>
      )}
    </Loaded>
  );
}
