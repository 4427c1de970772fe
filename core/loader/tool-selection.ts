import { type EntryFilter, keepsTool } from '../config/names.js';

/** Applies the `tools` filter beside a plugin's `use`, and remembers which of the plugin's current tools it drops. */
export class ToolSelection {
  readonly keeps: (tool: string) => boolean;
  dropped: ReadonlySet<string>;
  private readonly declared: readonly string[];
  /** The tools that the source skipped itself, after asking `Setup.keeps`. */
  private skipped = new Set<string>();
  private isAsking = false;

  constructor(filter: EntryFilter | undefined, declared: readonly string[]) {
    this.keeps = filter ? keepsTool(filter) : () => true;
    this.declared = declared.filter((tool) => !this.keeps(tool));
    this.dropped = new Set(this.declared);
  }

  /** Implements `Setup.keeps`. The first call after a publication starts a new list of skipped tools. */
  ask(tool: string): boolean {
    if (!this.isAsking) this.skipped = new Set();
    this.isAsking = true;
    const isKept = this.keeps(tool);
    if (!isKept) this.skipped.add(tool);
    return isKept;
  }

  notePublished(tools: readonly string[]): void {
    this.isAsking = false;
    this.dropped = new Set([...this.declared, ...this.skipped, ...tools.filter((tool) => !this.keeps(tool))]);
  }
}
