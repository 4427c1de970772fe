// The Calls page: the history, live and filtered, with one call open beside it.
import { Pause, Play, X } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { CallList } from '../../../api/calls-types.js';
import { get } from '../../api.js';
import { Badge, Button, LinkButton, Loaded, PageHeader, Segmented } from '../../components/index.js';
import { useData } from '../../data.js';
import { href, searchOf, useQuery } from '../../router.js';
import { ExportButton } from './export.js';
import { Filters, filterOf } from './filters.js';
import { List } from './list.js';
import { useSettled } from './live.js';
import { CallPanel } from './panel.js';

const LIVE_MS = 1000;
const KINDS = [
  ['', 'Requests'],
  ['change', 'Admin actions'],
  ['all', 'Both'],
] as const;

export function CallsPage(): VNode {
  const [query, setQuery] = useQuery();
  const { cursor, call, requestId } = query;
  const filter = filterOf(query);
  const { kind = '', ...narrowing } = filter;
  const [isPaused, setPaused] = useState(false);
  const search = useSettled(searchOf({ ...filter, cursor }));
  const calls = useData<CallList>(`calls${search}`, undefined, {
    everyMs: search.includes('cursor=') ? undefined : LIVE_MS,
    keep: true,
    hasChanged: async ({ head }) =>
      (await get<{ hasNewer: boolean }>(`calls/newer${search}`, { head })).hasNewer,
  });
  const isOpen = Boolean(call || requestId);
  const isLive = !isPaused && !calls.error;

  useLayoutEffect(() => void scrollTo(0, 0), [cursor]);

  return (
    <>
      <PageHeader
        title="Calls"
        description="Every call and refusal, newest first."
        actions={
          <>
            {!cursor && (
              <>
                <Badge dot tone={isLive ? 'ok' : 'neutral'}>
                  {isLive ? 'Live' : isPaused ? 'Paused' : 'Not live'}
                </Badge>
                <Button icon={isPaused ? Play : Pause} onClick={() => setPaused(!isPaused)}>
                  {isPaused ? 'Resume' : 'Pause'}
                </Button>
              </>
            )}
            <ExportButton filter={filter} />
          </>
        }
      />
      <Filters />
      <div class="row">
        <Segmented
          label="Show"
          options={KINDS}
          value={kind === 'call' ? '' : kind}
          onChange={(value) => setQuery({ kind: value, counted: undefined, cursor: undefined })}
        />
        {filter.parent && <Badge tone="accent">Only the inner calls of one request</Badge>}
        {filter.counted && <Badge tone="accent">Only what the figures count</Badge>}
        {Object.keys(narrowing).length > 0 && (
          <LinkButton variant="ghost" icon={X} href={href('/calls', { kind })}>
            Clear filters
          </LinkButton>
        )}
      </div>
      <Loaded state={calls}>
        {(newest) => <List key={calls.url} newest={newest} isPaused={isPaused || isOpen} />}
      </Loaded>
      {isOpen && (
        <CallPanel
          id={call}
          requestId={requestId}
          onClose={() => setQuery({ call: undefined, requestId: undefined })}
        />
      )}
    </>
  );
}
