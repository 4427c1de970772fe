// Disabling and enabling: one tool, and the globs that `flowforge-mcp disable` has set.
import { Ban, Power } from 'lucide-preact';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { DisabledGlob, ToolDetail, ToolRow, ToolSwitch } from '../../../api/tools-types.js';
import { useAction } from '../../action.js';
import { post } from '../../api.js';
import { Button, Text, Time, toast } from '../../components/index.js';
import { plural } from '../../format.js';
import { href } from '../../router.js';
import { useSession } from '../../session.js';

function SwitchButton(props: { to: 'disable' | 'enable'; target: ToolSwitch; label?: string }): VNode | null {
  const { to, target, label = to === 'disable' ? 'Disable' : 'Enable' } = props;
  const { busy, run } = useAction((message) => toast(message, 'danger'));
  if (!useSession().can.admin) return null;
  const isGlob = 'glob' in target;
  async function send() {
    await post(`tools/${to}`, target);
    toast('glob' in target ? `Lifted ${target.glob}.` : `${target.name} is ${to}d.`);
    // The row of this button goes away.
    if (isGlob) document.querySelector('h1')?.focus();
  }
  return (
    <Button icon={to === 'disable' ? Ban : Power} small={isGlob} busy={busy} onClick={() => run(send)}>
      {label}
    </Button>
  );
}

export function ToolButton({ tool: { name, disabledBy } }: { tool: ToolDetail }): VNode {
  return <SwitchButton to={disabledBy.length > 0 ? 'enable' : 'disable'} target={{ name }} />;
}

/** A glob can be lifted only with `tools`, where the person sees what else it covers. */
export function Globs({
  globs,
  tools,
}: {
  globs: readonly DisabledGlob[];
  tools?: readonly ToolRow[];
}): VNode {
  const counts = useMemo(() => {
    const counted = new Map<string, number>();
    for (const glob of tools?.flatMap((tool) => tool.globs ?? []) ?? [])
      counted.set(glob, (counted.get(glob) ?? 0) + 1);
    return counted;
  }, [tools]);
  return (
    <ul class="plain-list stack tight">
      {globs.map(({ glob, by, time, isServer }) => {
        const count = counts.get(glob) ?? 0;
        return (
          <li key={glob} class="row spread">
            <p>
              <Text value={glob} mono />{' '}
              <span class="muted">
                by <Text value={by} />, <Time value={time} relative /> ·{' '}
              </span>
              {isServer ? (
                'The whole server'
              ) : (
                <a class="nowrap" href={href('/tools', { glob })}>
                  {tools ? `Covers ${plural(count, 'tool')}` : 'See what it covers'}
                </a>
              )}
            </p>
            {tools && (
              <SwitchButton to="enable" target={{ glob }} label={count > 1 ? 'Enable all' : 'Enable'} />
            )}
          </li>
        );
      })}
    </ul>
  );
}
