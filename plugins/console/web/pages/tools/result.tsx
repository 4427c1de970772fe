// How a call that was tried ended, and what it gave.
import type { VNode } from 'preact';
import type { ResultBlock, TryResult } from '../../../api/try-types.js';
import { CodeBlock, Notice, Section, Text, type Tone } from '../../components/index.js';
import { formatDuration, indentJson } from '../../format.js';
import { href } from '../../router.js';

const OUTCOMES: Readonly<Record<string, readonly [Tone, string]>> = {
  ok: ['ok', 'Succeeded'],
  denied: ['danger', 'Denied'],
  forbidden: ['danger', 'Not allowed'],
  rate_limited: ['warn', 'Over the rate limit'],
  timeout: ['danger', 'Timed out'],
  not_found: ['danger', 'Not served'],
};

export function Result({ result }: { result: TryResult }): VNode {
  const { outcome, approval, requestId, durationMs, blocks, structured, isCut } = result;
  const [tone, title] = approval
    ? (['warn', 'Waiting for approval'] as const)
    : (OUTCOMES[outcome] ?? ['danger', 'Failed']);
  return (
    <Section title="Result" actions={<span class="muted small">{formatDuration(durationMs)}</span>}>
      <Notice
        tone={tone}
        title={title}
        role={tone === 'ok' ? 'status' : 'alert'}
        actions={
          requestId && (
            <a class="nowrap" href={href('/calls', { requestId })}>
              Open this call
            </a>
          )
        }
      >
        {approval &&
          'It has not run. Once someone else has approved it, run it again with the same arguments.'}
      </Notice>
      {blocks.map((block, index) => (
        <Block key={index} block={block} />
      ))}
      {structured !== undefined && (
        <Block block={{ type: 'text', label: 'Structured content', text: structured }} />
      )}
      {blocks.length === 0 && structured === undefined && <p class="muted">The result is empty.</p>}
      {isCut && <p class="muted small">The result is too long to show whole, so its end is left out.</p>}
    </Section>
  );
}

function Block({ block }: { block: ResultBlock }): VNode {
  if (block.type === 'image')
    return (
      <img class="tools-image" src={`data:${block.mimeType};base64,${block.data}`} alt="From the result" />
    );
  const caption = block.type === 'note' ? block.text : block.label;
  return (
    <>
      {caption && (
        <p class="muted small">
          <Text value={caption} />
        </p>
      )}
      {block.type === 'text' && <CodeBlock value={indentJson(block.text)} label="result" />}
    </>
  );
}
