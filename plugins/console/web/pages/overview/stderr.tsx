// The end of what a source has written to stderr.
import type { VNode } from 'preact';
import { Text } from '../../components/index.js';

/** What a crash prints after its cause: a stack's frames, the error's fields, and Node's version. */
const NOISE = /^(\s+at |\s+\w+: |Node\.js v|[\s}^]*$)/;

export function StderrExcerpt({ lines, count }: { lines: readonly string[]; count: number }): VNode {
  const telling = lines.filter((line) => !NOISE.test(line));
  return (
    <div class="muted stderr-excerpt">
      {(telling.length > 0 ? telling : lines).slice(-count).map((line, index) => (
        <Text key={index} value={line} mono truncate />
      ))}
    </div>
  );
}
