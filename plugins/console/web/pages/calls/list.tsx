// One page of the calls that match. The first page is live.
import { Activity, ArrowUp, ChevronRight, ChevronsLeft, SearchX } from 'lucide-preact';
import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { CallList } from '../../../api/calls-types.js';
import { Button, Card, Empty, LinkButton } from '../../components/index.js';
import { plural } from '../../format.js';
import { href, hrefWith, useRoute } from '../../router.js';
import { filterOf } from './filters.js';
import { useLiveList } from './live.js';
import { CallTable } from './table.js';

function Nothing(): VNode {
  const { query } = useRoute();
  const { kind, ...narrowing } = filterOf(query);
  if (query.cursor) return <Empty title="Nothing older" />;
  if (Object.keys(narrowing).length > 0)
    return (
      <Empty title="Nothing matches these filters" icon={SearchX}>
        {(query.caller || query.source || query.profile) &&
          'A caller, a source or a profile must be named in full.'}
      </Empty>
    );
  if (kind === 'change')
    return (
      <Empty title="Nothing has been changed yet">
        What people do in the console or with a command is listed here.
      </Empty>
    );
  return (
    <Empty title="No calls yet" icon={Activity}>
      <p>
        Calls appear here as they are made. To make one, <a href={href('/tools')}>try a tool</a>.
      </p>
    </Empty>
  );
}

export function List({ newest, isPaused }: { newest: CallList; isPaused: boolean }): VNode {
  const { query } = useRoute();
  const box = useRef<HTMLDivElement>(null);
  const { list, waiting, showNewest } = useLiveList(newest, box, isPaused);
  const isFull = waiting === newest.rows.length && newest.next;
  return (
    <div ref={box} class="stack call-list">
      <div class="call-waiting">
        {waiting > 0 && (
          <Button variant="primary" small icon={ArrowUp} onClick={showNewest}>
            Show {isFull ? `${waiting}+ new calls` : plural(waiting, 'new call')}
          </Button>
        )}
      </div>
      <Card flush>
        {list.rows.length > 0 ? (
          <CallTable label="Calls" rows={list.rows} current={query.call} />
        ) : (
          <Nothing />
        )}
      </Card>
      {(query.cursor || list.next) && (
        <nav class="row spread" aria-label="Pages of calls">
          <span>
            {query.cursor && (
              <LinkButton icon={ChevronsLeft} href={hrefWith({ cursor: undefined })}>
                Newest
              </LinkButton>
            )}
          </span>
          {list.next && (
            <LinkButton icon={ChevronRight} href={hrefWith({ cursor: list.next })}>
              Older
            </LinkButton>
          )}
        </nav>
      )}
    </div>
  );
}
