// The list of tools, with its search, its filters and the totals of what they leave.
import { SearchX, Wrench } from 'lucide-preact';
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import type { ToolList, ToolRow } from '../../../api/tools-types.js';
import {
  Button,
  Card,
  Empty,
  Field,
  Loading,
  Notice,
  Select,
  Text,
  visible,
} from '../../components/index.js';
import { formatNumber, plural } from '../../format.js';
import { useQuery } from '../../router.js';
import { STATES } from './badges.js';
import { selectTools, sortTools } from './selection.js';
import { Globs } from './switches.js';
import { ToolTable } from './table.js';
import { type View, ViewNotice } from './view-as.js';

type Options = readonly (readonly [string, string])[];

const STATE_OPTIONS: Options = [
  ['', 'Any'],
  ...Object.entries(STATES).map(([state, [, name]]) => [state, name] as const),
  ['unused', 'Unused'],
  ['findings', 'With findings'],
];
const SORTS: Options = [
  ['', 'Name'],
  ['cost', 'Cost'],
  ['use', 'Use'],
];
const NO_NAMES: ReadonlySet<string> = new Set();
const NO_FILTERS = { q: undefined, source: undefined, state: undefined, glob: undefined };

/** `last` is the tool that the person has come back from. */
export function List({ list, view, last }: { list: ToolList; view: View; last?: string }): VNode {
  const [{ q, source, state, sort, glob }, setQuery] = useQuery();
  const sorted = useMemo(() => sortTools(list.tools, sort), [list, sort]);
  const viewed = useMemo(
    () => view.data && new Set([...view.data.callable, ...view.data.listed]),
    [view.data],
  );
  const names = view.who ? (viewed ?? NO_NAMES) : undefined;
  const shown = useMemo(
    () => selectTools(sorted, { q, source, state, glob, names }, !sort),
    [sorted, q, source, state, glob, names],
  );
  // Only for the rows that are there at first, or the focus would jump while the person types.
  const first = useRef(shown);
  const start = shown === first.current ? shown.findIndex(({ name }) => name === last) : -1;
  const isFiltered = Boolean(q || source || state || glob);
  const clear = (
    <Button small onClick={() => setQuery(NO_FILTERS)}>
      Clear filters
    </Button>
  );

  return (
    <>
      <Toolbar list={list} />
      <ViewNotice view={view} />
      {list.warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          <Text value={warning} />
        </Notice>
      ))}
      {(state === 'disabled' || glob) && list.disabled.length > 0 && (
        <Card title="Disabled names and globs" description="A glob also covers the tools that come later.">
          <Globs globs={list.disabled.filter((one) => !glob || one.glob === glob)} tools={list.tools} />
        </Card>
      )}
      <Card flush>
        <div class="tools-totals row spread">
          <p role="status">{!view.loading && totalsOf(shown, list.tools)}</p>
          {list.isCounting && <p class="tools-counting">Counting findings…</p>}
          {isFiltered && clear}
        </div>
        {view.loading ? (
          <Loading />
        ) : shown.length > 0 ? (
          <ToolTable tools={shown} start={start} />
        ) : isFiltered || view.who ? (
          <Empty title={isFiltered ? 'No tool matches' : 'This caller gets no tools'} icon={SearchX} />
        ) : (
          <Empty title="This host has no tools" icon={Wrench}>
            Add a plugin, a server or an API to its config.
          </Empty>
        )}
      </Card>
      {list.personal.length > 0 && (
        <p class="muted small">
          These sources list tools to each caller apart, so only yours are here:{' '}
          <Text value={list.personal.join(', ')} />.
        </p>
      )}
    </>
  );
}

function totalsOf(shown: readonly ToolRow[], all: readonly ToolRow[]): string {
  const total = (noun: string, of: (tool: ToolRow) => number) =>
    plural(
      shown.reduce((sum, tool) => sum + of(tool), 0),
      noun,
    );
  return [
    (shown.length === all.length ? '' : `${formatNumber(shown.length)} of `) + plural(all.length, 'tool'),
    total('token', ({ tokens }) => tokens),
    ...(all[0]?.usage === null ? [] : [total('call', ({ usage }) => usage?.calls ?? 0)]),
  ].join(' · ');
}

function Toolbar({ list }: { list: ToolList }): VNode {
  const [query, setQuery] = useQuery();
  const search = useRef<HTMLInputElement>(null);
  const sources = useMemo(() => [...new Set(list.tools.map(({ plugin }) => plugin))].sort(), [list]);
  useEffect(() => {
    const focusSearch = (event: KeyboardEvent) => {
      const isTyping = (event.target as Element).matches('input, textarea');
      if (event.key !== '/' || isTyping || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      search.current?.focus();
      search.current?.select();
    };
    addEventListener('keydown', focusSearch);
    return () => removeEventListener('keydown', focusSearch);
  }, []);

  const select = (label: string, name: string, options: Options) => (
    <Select
      label={label}
      value={query[name] ?? ''}
      options={options}
      onChange={(value) => setQuery({ [name]: value })}
    />
  );
  const named = (none: string, names: readonly string[]): Options => [
    ['', none],
    ...names.map((name) => [name, visible(name)] as const),
  ];
  return (
    <div class="toolbar tools-toolbar">
      <Field label="Search">
        {(attributes) => (
          <input
            {...attributes}
            ref={search}
            type="search"
            placeholder="Press / to search tools"
            aria-keyshortcuts="/"
            autocomplete="off"
            spellcheck={false}
            value={query.q ?? ''}
            onInput={(event) => setQuery({ q: event.currentTarget.value }, { replace: true })}
            onKeyDown={(event) => {
              if (event.key !== 'ArrowDown') return;
              event.preventDefault();
              document.querySelector<HTMLElement>('.tools-table a')?.focus();
            }}
          />
        )}
      </Field>
      {select('Source', 'source', named('Any', sources))}
      {select('State', 'state', STATE_OPTIONS)}
      {select('Sort by', 'sort', SORTS)}
      {list.keys.length > 0 && select('View as key', 'key', named('None', list.keys))}
      {list.profiles.length > 0 && select('View as profile', 'profile', named('None', list.profiles))}
    </div>
  );
}
