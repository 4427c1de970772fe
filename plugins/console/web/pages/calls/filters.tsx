// The fields that filter the calls. Their values are in the URL.
import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import { type Choices, RANGES } from '../../../api/calls-types.js';
import { Select, TextField, type TextFieldProps, visible } from '../../components/index.js';
import { useData } from '../../data.js';
import { type Query, type QueryInput, useQuery } from '../../router.js';
import { OUTCOMES } from './outcome.js';

const FILTERS = [
  'since',
  'until',
  'caller',
  'tool',
  'source',
  'outcome',
  'profile',
  'parent',
  'kind',
  'counted',
];
const GLOB = /[*?[\]{}()!|\\]/;
const TIMES = [
  ['', 'Any time'],
  ['1h', 'Last hour'],
  ['24h', 'Last 24 hours'],
  ['7d', 'Last 7 days'],
  ['30d', 'Last 30 days'],
  ['custom', 'Between…'],
] as const;
const OUTCOME_OPTIONS = [
  ['', 'Any outcome'] as const,
  ['failed', 'Failed'] as const,
  ...[...OUTCOMES].map(([value, [label]]) => [value, label] as const),
];

/** `q` is part of a tool's name, where `tool` is all of it or a glob. */
export function filterOf({ q, ...query }: Query): Query {
  const all = { ...query, tool: query.tool || (q && `*${q.trim()}*`) };
  return Object.fromEntries(Object.entries(all).filter(([name, value]) => value && FILTERS.includes(name)));
}

/** An ISO time as a `datetime-local` field has it, which is in the browser's zone. */
function toLocal(iso = ''): string {
  const date = new Date(iso);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16) ?? '';
}

function fromLocal(local: string): string | undefined {
  return new Date(local).toJSON() ?? undefined;
}

function Suggesting({
  suggestions = [],
  ...field
}: TextFieldProps & { suggestions?: readonly string[] }): VNode {
  const id = useId();
  return (
    <>
      <TextField {...field} list={suggestions.length ? id : undefined} />
      <datalist id={id}>
        {suggestions
          .filter((value) => value === visible(value))
          .map((value) => (
            <option key={value} value={value} />
          ))}
      </datalist>
    </>
  );
}

export function Filters(): VNode {
  const [query, setQuery] = useQuery();
  const { data: choices } = useData<Choices>('calls/choices', {}, { everyMs: 60_000 });
  const { since = '', until, outcome = '' } = query;
  const isCustom = Boolean(until) || (since !== '' && !Object.hasOwn(RANGES, since));
  const filter = (changes: QueryInput, replace = false) =>
    setQuery({ ...changes, cursor: undefined }, { replace });

  // Back undoes a whole value, rather than each letter of it.
  const typed = (name: string, label: string, placeholder: string, suggestions?: readonly string[]) => (
    <Suggesting
      {...{ label, placeholder, suggestions }}
      value={query[name] ?? ''}
      onChange={(value) => filter({ [name]: value }, Boolean(query[name]))}
    />
  );
  const tool = query.tool || query.q || '';
  const setTool = (value: string) => {
    const isWhole = GLOB.test(value) || choices?.tools.includes(value);
    filter({ tool: isWhole && value, q: !isWhole && value }, tool !== '');
  };
  const moment = (name: 'since' | 'until', label: string) => (
    <TextField
      label={label}
      type="datetime-local"
      value={toLocal(query[name])}
      // A start that is half typed must not take these fields away.
      onChange={(value) => (value || name === 'until') && filter({ [name]: fromLocal(value) }, true)}
    />
  );
  const anHourAgo = () => new Date(Date.now() - RANGES['1h']).toJSON();

  return (
    <search class="toolbar call-filters" aria-label="Filters">
      <Suggesting
        label="Tool"
        placeholder="Name or glob*"
        suggestions={choices?.tools}
        value={tool}
        onChange={setTool}
      />
      {typed('caller', 'Caller', 'Anyone', choices?.callers)}
      {typed('source', 'Source', 'Any source', choices?.sources)}
      {typed('profile', 'Profile', 'Any profile', choices?.profiles)}
      <Select
        label="Outcome"
        options={OUTCOME_OPTIONS}
        value={outcome}
        onChange={(value) => filter({ outcome: value })}
      />
      <Select
        label="Time"
        options={TIMES}
        value={isCustom ? 'custom' : since}
        onChange={(value) => filter({ since: value === 'custom' ? anHourAgo() : value, until: undefined })}
      />
      {isCustom && (
        <div class="toolbar call-span">
          {moment('since', 'From')}
          {moment('until', 'To')}
        </div>
      )}
    </search>
  );
}
