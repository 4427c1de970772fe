// The Access page: managed keys and blocked callers.
import type { VNode } from 'preact';
import type { AccessView } from '../../../api/access-types.js';
import { Loaded, Notice, PageHeader } from '../../components/index.js';
import { useData } from '../../data.js';
import { useSession } from '../../session.js';
import { Blocks } from './blocks.js';
import { Keys } from './keys.js';

export function AccessPage(): VNode {
  const { can } = useSession();
  const state = useData<AccessView>('access', {}, { everyMs: 10_000 });
  return (
    <>
      <PageHeader
        title="Access"
        description="Who may call this host. A change reaches every running host within five seconds."
      />
      {!can.admin && (
        <Notice>
          To change anything here, you need the scope <code>console:admin</code>.
        </Notice>
      )}
      <Loaded state={state}>
        {({ keys, configKeys = [], blocks }) => (
          <>
            <Keys keys={keys} configKeys={configKeys} blocked={blocks?.map(({ caller }) => caller) ?? []} />
            <Blocks blocks={blocks} />
          </>
        )}
      </Loaded>
    </>
  );
}
