// Counts each tool's findings in the background, as running the rules on thousands of a server's tools takes seconds.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Finding, type InventoryTool, mapInSlices, Service } from 'flowforge-mcp';

const WAIT_MS = 500;
/** With more tools the count would not be ready in time, and would only slow the list down. */
const FEW = 1000;

/** Being disabled, or unusable, is a tool's state and no finding. */
export function ruleFindingsOf(tool: InventoryTool): Finding[] {
  return tool.findings().filter(({ rule }) => rule !== 'disabled' && rule !== 'withheld');
}

@Service()
export class FindingCounts {
  private counts = new Map<string, number>();
  private counting: Promise<unknown> | undefined;

  /** A tool that has not been reached in time keeps its last count. The host remembers each one's findings. */
  async count(
    tools: readonly InventoryTool[],
  ): Promise<{ isComplete: boolean; of(tool: InventoryTool): number }> {
    const wait = () => sleep(WAIT_MS, undefined, { ref: false });
    const isFew = tools.length <= FEW;
    this.counting ??= (isFew ? Promise.resolve() : wait())
      .then(() => mapInSlices(tools, (tool) => this.counts.set(idOf(tool), ruleFindingsOf(tool).length)))
      .then(() => {
        // Tools that have gone are dropped. Another user may have some more, so only once they are many.
        if (this.counts.size > 2 * tools.length + 1000)
          this.counts = new Map(tools.map((tool) => [idOf(tool), this.counts.get(idOf(tool)) ?? 0]));
      })
      .finally(() => {
        this.counting = undefined;
      });
    await Promise.race([this.counting, isFew && wait()]);
    return {
      isComplete: tools.every((tool) => this.counts.has(idOf(tool))),
      of: (tool) => this.counts.get(idOf(tool)) ?? 0,
    };
  }
}

function idOf({ plugin, name }: InventoryTool): string {
  return `${plugin}\n${name}`;
}
