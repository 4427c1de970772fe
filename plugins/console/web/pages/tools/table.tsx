// The table of tools. Of a long one, only the rows near the screen and near the focus are in the page.
import { TriangleAlert } from 'lucide-preact';
import { Fragment, type VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ToolRow } from '../../../api/tools-types.js';
import { Badge, Text } from '../../components/index.js';
import { formatNumber, plural } from '../../format.js';
import { hrefWith } from '../../router.js';
import { effectOf, StateBadge } from './badges.js';

/** Up to this many are all in the page, where the browser's own search finds them. */
const FEW = 150;
/** Rows beyond each edge of the screen. */
const MARGIN = 12;
const ROW_REM = 3.5;
const STEPS: Readonly<Record<string, number>> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

const range = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => from + index);

/** `start` is the row that takes the focus at first. */
export function ToolTable({ tools, start }: { tools: readonly ToolRow[]; start: number }): VNode {
  const body = useRef<HTMLTableSectionElement>(null);
  const [near, setNear] = useState({ first: 0, count: 2 * MARGIN });
  const [focus, setFocus] = useState({ index: Math.max(start, 0), isMoving: start >= 0 });

  useLayoutEffect(() => {
    const measure = () => {
      const height = ROW_REM * Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
      const first = Math.floor(-(body.current?.getBoundingClientRect().top ?? 0) / height) - MARGIN;
      const count = Math.ceil(innerHeight / height) + 2 * MARGIN;
      setNear((old) => (old.first === first && old.count === count ? old : { first, count }));
    };
    measure();
    const listening = new AbortController();
    for (const event of ['scroll', 'resize']) addEventListener(event, measure, { signal: listening.signal });
    return () => listening.abort();
  }, [tools]);
  useLayoutEffect(() => {
    if (focus.isMoving)
      body.current?.querySelector<HTMLElement>(`[aria-rowindex="${focus.index + 2}"] a`)?.focus();
  }, [focus]);

  // Tab and a screen reader go on from the focus, and come in at either end.
  const wanted = [
    0,
    tools.length - 1,
    ...range(focus.index - 2, focus.index + 3),
    ...range(near.first, near.first + near.count),
  ];
  const indexes =
    tools.length <= FEW
      ? [...tools.keys()]
      : [...new Set(wanted)].filter((index) => tools[index]).sort((a, b) => a - b);

  const move = (event: KeyboardEvent, from: number) => {
    const step = STEPS[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    setFocus({ index: Math.max(0, Math.min(from + step, tools.length - 1)), isMoving: true });
  };

  return (
    <table class="table tools-table" aria-label="Tools" aria-rowcount={tools.length + 1}>
      <thead>
        <tr aria-rowindex={1}>
          <th scope="col">Name</th>
          {['Source', 'Effect', 'State'].map((header) => (
            <th key={header} scope="col" data-column={header}>
              {header}
            </th>
          ))}
          {['Tokens', 'Calls'].map((header) => (
            <th key={header} scope="col" data-column={header} data-align="end">
              {header}
            </th>
          ))}
        </tr>
      </thead>
      <tbody ref={body}>
        {indexes.map((index, position) => {
          const tool = tools[index] as ToolRow;
          const skipped = index - (indexes[position - 1] ?? -1) - 1;
          return (
            <Fragment key={index}>
              {skipped > 0 && <tr aria-hidden style={{ height: `${skipped * ROW_REM}rem` }} />}
              <tr
                aria-rowindex={index + 2}
                data-opens
                style={{ height: `${ROW_REM}rem` }}
                onKeyDown={(event) => move(event, index)}
                onFocusIn={() => index !== focus.index && setFocus({ index, isMoving: false })}
                onClick={({ target }) => {
                  if (!(target as Element).closest('a') && !getSelection()?.toString())
                    location.assign(linkTo(tool));
                }}
              >
                <Cells tool={tool} />
              </tr>
            </Fragment>
          );
        })}
      </tbody>
    </table>
  );
}

/** Only a tool that is not served can share its name. */
function linkTo({ name, plugin, state }: ToolRow): string {
  return hrefWith({ tool: name, plugin: state === 'served' ? undefined : plugin });
}

function Cells({ tool }: { tool: ToolRow }): VNode {
  const { name, summary, plugin, state, tokens, usage, findingCount } = tool;
  return (
    <>
      <td>
        <div class="tools-name">
          <a href={linkTo(tool)}>
            <Text value={name.slice(0, 200)} mono truncate />
          </a>
          {findingCount && (
            <Badge tone="warn" title={plural(findingCount, 'finding')}>
              <TriangleAlert aria-hidden />
              {findingCount}
              <span class="sr-only">{findingCount > 1 ? ' findings' : ' finding'}</span>
            </Badge>
          )}
        </div>
        <div class="muted small">
          <Text value={summary} truncate />
        </div>
      </td>
      <td data-column="Source">
        <Text value={plugin} truncate />
      </td>
      <td data-column="Effect" class="muted">
        {effectOf(tool)}
      </td>
      <td data-column="State">
        <StateBadge state={state} />
      </td>
      <td data-column="Tokens" data-align="end">
        {formatNumber(tokens)}
      </td>
      <td data-column="Calls" data-align="end" class={usage ? undefined : 'muted'}>
        {usage === null ? '–' : formatNumber(usage?.calls ?? 0)}
      </td>
    </>
  );
}
