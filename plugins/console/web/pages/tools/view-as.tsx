// Says what a key or a profile gets, and what that costs.
import type { VNode } from 'preact';
import type { ToolView } from '../../../api/tools-types.js';
import { Button, CodeBlock, Notice, Text } from '../../components/index.js';
import { type Data, useData } from '../../data.js';
import { formatNumber, plural } from '../../format.js';
import { useQuery } from '../../router.js';

export interface View extends Data<ToolView> {
  /** Such as `the key ci`. `undefined` if nobody is viewed as. */
  readonly who?: string;
}

export function useView(everyMs: number): View {
  const [{ key, profile }] = useQuery();
  const who = [key && `the key ${key}`, profile && `the profile ${profile}`].filter(Boolean).join(' in ');
  return {
    ...useData<ToolView>(who ? 'tools/view' : undefined, { key, profile }, { everyMs }),
    who: who || undefined,
  };
}

/** With `tool`, it speaks of that one alone. */
export function ViewNotice({
  view: { who, data, error },
  tool,
}: {
  view: View;
  tool?: string;
}): VNode | null {
  const [, setQuery] = useQuery();
  if (!who) return null;
  const problem = error?.message ?? data?.refusal;
  return (
    <Notice
      tone={problem ? 'warn' : 'accent'}
      role="status"
      title={<Text value={`Viewing as ${who}`} />}
      actions={
        <Button small onClick={() => setQuery({ key: undefined, profile: undefined })}>
          Stop
        </Button>
      }
    >
      {problem ? <Text value={problem} /> : data && (tool ? aboutTool(data, tool) : aboutAll(data))}
      {!tool && data?.instructions && (
        <details class="tools-instructions">
          <summary>Its instructions</summary>
          <CodeBlock value={data.instructions} label="instructions" />
        </details>
      )}
    </Notice>
  );
}

function aboutAll({ callable, listed, tokens }: ToolView): string {
  const names = new Set(listed);
  const unlisted = callable.filter((name) => !names.has(name)).length;
  const others = unlisted > 0 ? `, and may call ${formatNumber(unlisted)} more that its list leaves out` : '';
  return `It gets a list of ${plural(listed.length, 'tool')}${others}. Its lists and instructions cost about ${plural(tokens, 'token')}.`;
}

function aboutTool({ callable, listed }: ToolView, name: string): string {
  const access = listed.includes(name)
    ? 'It has this tool in its list.'
    : callable.includes(name)
      ? 'It may call this tool, which its list leaves out.'
      : 'It neither sees this tool nor may call it.';
  return `${access} A call that you try here is still made as you.`;
}
