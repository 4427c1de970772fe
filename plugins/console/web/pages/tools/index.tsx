// The Tools page: the list, or with `?tool=` one tool.
import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { ToolList } from '../../../api/tools-types.js';
import { Loaded, PageHeader } from '../../components/index.js';
import { useData } from '../../data.js';
import { useQuery } from '../../router.js';
import { ToolPage } from './detail.js';
import { List } from './list.js';
import { useView } from './view-as.js';

const REFRESH_MS = 10_000;

/** A long list costs the host more, so it is asked for less often. */
function pauseAfter(list: ToolList | undefined): number {
  return list?.isCounting ? 3000 : Math.max(REFRESH_MS, 3 * (list?.tools.length ?? 0));
}

export function ToolsPage(): VNode {
  const [{ tool, plugin }] = useQuery();
  // The list may be large, so it is not loaded beside one tool. What it last was is there at once on the way back.
  const list = useData<ToolList>(tool ? undefined : 'tools', {}, { everyMs: pauseAfter, keep: true });
  const view = useView(REFRESH_MS);
  const last = useRef(tool);
  if (tool) {
    last.current = tool;
    return <ToolPage key={`${plugin} ${tool}`} name={tool} plugin={plugin} view={view} />;
  }
  return (
    <>
      <PageHeader
        title="Tools"
        description="What this host serves, what it keeps back, and what each tool costs a model."
      />
      <Loaded state={list}>
        {(data) => <List key="list" list={data} view={view} last={last.current} />}
      </Loaded>
    </>
  );
}
