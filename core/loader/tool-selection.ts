import { type EntryFilter, keepsTool } from '../config/names.js';

/** Applies an entry's `tools` to one plugin, and knows which of the plugin's present tools it drops. */
export class ToolSelection {
  readonly keeps: (tool: string) => boolean;
  dropped: ReadonlySet<string>;
  private readonly declared: readonly string[];
  /** What the source last left out by itself. */
  private leftOut = new Set<string>();
  private isAsking = false;

  constructor(filter: EntryFilter | undefined, declared: readonly string[]) {
    this.keeps = filter ? keepsTool(filter) : () => true;
    this.declared = declared.filter((tool) => !this.keeps(tool));
    this.dropped = new Set(this.declared);
  }

  /** `Setup.keeps`. The first question after a publication starts a new list. */
  ask(tool: string): boolean {
    if (!this.isAsking) this.leftOut = new Set();
    this.isAsking = true;
    const isKept = this.keeps(tool);
    if (!isKept) this.leftOut.add(tool);
    return isKept;
  }

  notePublished(tools: readonly string[]): void {
    this.isAsking = false;
    this.dropped = new Set([...this.declared, ...this.leftOut, ...tools.filter((tool) => !this.keeps(tool))]);
  }
}
