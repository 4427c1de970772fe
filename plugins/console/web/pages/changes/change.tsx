// One change: its fields word by word, and the command that accepts it.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { LockChange, WordPart } from '../../../api/tools-types.js';
import { Badge, Card, CodeBlock, Text, type Tone } from '../../components/index.js';
import { plural } from '../../format.js';

export const TYPES: Record<LockChange['type'], { label: string; tone: Tone }> = {
  changed: { label: 'Changed', tone: 'warn' },
  new: { label: 'New', tone: 'ok' },
  removed: { label: 'Removed', tone: 'danger' },
};

/** How the host spells out a character, or a run of hidden text. */
const SPELLED = /(<U\+[\dA-F]{4,6}(?: .|… hidden text: "(?:[^"\\]|\\.){0,2000}")?>)/u;
const MAX_MARKS = 200;
/** How much unchanged text is shown on each side of a change. */
const CONTEXT = 160;

export function Change({ change }: { change: LockChange }): VNode {
  const { plugin, kind, name, type, fields, isWithheld, command, alsoAccepts } = change;
  const added = fields.flatMap(({ path, parts }) => [
    path,
    ...parts.flatMap((part) => (part.type === 'added' ? part.text : [])),
  ]);
  const hasHidden = type !== 'removed' && [name, ...added].some((text) => SPELLED.test(text));
  return (
    <Card
      flush
      title={
        name ? (
          <span class="mono">
            <Spelled text={name} />
          </span>
        ) : (
          'Instructions'
        )
      }
      description={<Text value={name ? `A ${kind} of ${plugin}` : `What ${plugin} tells the model`} />}
      actions={
        <>
          {hasHidden && (
            <Badge tone="danger" dot>
              Hidden or lookalike characters
            </Badge>
          )}
          {isWithheld && <Badge>Withheld</Badge>}
          <Badge tone={TYPES[type].tone}>{TYPES[type].label}</Badge>
        </>
      }
    >
      {type === 'removed' ? (
        <details class="changes-removed">
          <summary>What the lock file has of it</summary>
          <Fields fields={fields} />
        </details>
      ) : (
        <Fields fields={fields} />
      )}
      <div class="changes-accept">
        <span class="muted small">
          {alsoAccepts > 0 ? <strong>Accept, with {plural(alsoAccepts, 'other change')}</strong> : 'Accept'}
        </span>
        <CodeBlock value={command} label={`the command for ${name || `the instructions of ${plugin}`}`} />
      </div>
    </Card>
  );
}

function Fields({ fields }: Pick<LockChange, 'fields'>): VNode {
  // The description is what a model reads first.
  const ordered = fields.toSorted(
    (a, b) => Number(b.path === 'description') - Number(a.path === 'description'),
  );
  return (
    <dl class="changes-fields">
      {ordered.map(({ path, parts }) => (
        <div key={path}>
          <dt class="mono">
            {(path || 'text').split(/(?<=\.)/).map((step) => (
              <>
                <Spelled text={step} />
                <wbr />
              </>
            ))}
          </dt>
          <dd>
            {parts.map((part) => (
              <Part {...part} />
            ))}
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Only unchanged text is ever folded, since the end of a long addition may be what matters. */
function Part({ type, text }: WordPart): VNode {
  const [isOpen, setOpen] = useState(false);
  if (type === 'removed')
    return (
      <del>
        <Spelled text={text} />
      </del>
    );
  if (type === 'added')
    return (
      <ins>
        <Spelled text={text} />
      </ins>
    );
  if (text.length <= 3 * CONTEXT) return <Spelled text={text} />;
  const [start, end] = [text.lastIndexOf(' ', CONTEXT) + 1, text.indexOf(' ', text.length - CONTEXT)];
  const middle = text.slice(start, end < 0 ? undefined : end);
  return (
    <>
      <Spelled text={text.slice(0, start)} />
      <button type="button" class="changes-fold" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {plural(middle.length, 'unchanged character')}
      </button>
      {isOpen && <Spelled text={middle} />}
      <Spelled text={text.slice(start + middle.length)} />
    </>
  );
}

function Spelled({ text }: { text: string }): VNode {
  const pieces = text.split(SPELLED);
  return (
    <>
      {pieces.slice(0, 2 * MAX_MARKS).map(
        (piece, index) =>
          piece &&
          (index % 2 ? (
            <mark class="changes-mark">
              <Text value={piece} />
            </mark>
          ) : (
            <Text value={piece} />
          )),
      )}
      {pieces.length > 2 * MAX_MARKS && <Text value={pieces.slice(2 * MAX_MARKS).join('')} />}
    </>
  );
}
