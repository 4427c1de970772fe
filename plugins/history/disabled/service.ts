// What other plugins, such as the console, get under the token `history:disabled`.
import { type GuardedTool, inject, Service, Store } from 'flowforge-mcp';
import { disable, enable } from './changes.js';
import { DisabledList } from './disabled-list.js';
import { patternOf } from './patterns.js';
import type { DisabledRow } from './table.js';

export interface DisabledGlob {
  readonly glob: string;
  /** Set if it is the name of a whole server or plugin. */
  readonly isServer?: boolean;
  readonly by: string;
  readonly time: number;
}

/** Each change resolves once this host has followed it. A mistake is a `ToolError`. */
@Service()
export class DisabledTools {
  constructor(
    @inject(Store) private readonly store: Store,
    @inject(DisabledList) private readonly known: DisabledList,
  ) {}

  /** Oldest first. */
  list(): DisabledGlob[] {
    return this.known.rows.map(toGlob);
  }

  covering(tool: GuardedTool): DisabledGlob[] {
    return this.known.covering(tool).map(toGlob);
  }

  /** The name is never read as a glob. */
  async disable(name: string, by: string): Promise<void> {
    await disable(this.store, patternOf(name, true), by);
    await this.known.sync();
  }

  /** It fails, with the `status` 409, if a glob still covers the tool. */
  async enable(name: string, formerName?: string): Promise<void> {
    await enable(this.store, patternOf(name, true), { formerName });
    await this.known.sync();
  }

  /** Removes one of `list()`, and no other. */
  async lift(glob: string): Promise<void> {
    await enable(this.store, patternOf(glob, true), { isLifted: ({ pattern }) => pattern === glob });
    await this.known.sync();
  }
}

function toGlob({ pattern, kind, disabled_by, disabled_at }: DisabledRow): DisabledGlob {
  return { glob: pattern, by: disabled_by, time: disabled_at, ...(kind === 'plugin' && { isServer: true }) };
}
