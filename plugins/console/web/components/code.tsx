// A block of code or output, and the button that copies it.
import { Copy } from 'lucide-preact';
import type { VNode } from 'preact';
import { Button } from './button.js';
import { Text } from './text.js';
import { toast } from './toast.js';

function CopyButton({ value, label = 'Copy' }: { value: string; label?: string }): VNode {
  async function copy() {
    try {
      await navigator.clipboard.writeText(value);
      toast('Copied.');
    } catch {
      toast('The browser would not copy this. Select the text and copy it.', 'warn');
    }
  }
  return <Button variant="ghost" small icon={Copy} label={label} onClick={copy} />;
}

/** `label` says what it holds, as in "Copy arguments". */
export function CodeBlock({ value, label }: { value: string; label?: string }): VNode {
  return (
    <div class="code-block">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <pre tabIndex={0} dir="ltr">
        <Text value={value} />
      </pre>
      <CopyButton value={value} label={label && `Copy ${label}`} />
    </div>
  );
}
