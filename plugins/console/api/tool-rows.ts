// Joins the host's tools with their usage, findings and what disables them.
import {
  clip,
  type GuardedTool,
  Inventory,
  type InventoryTool,
  inject,
  mapInSlices,
  Service,
  stringifyJson,
} from 'flowforge-mcp';
import { ApiError, type ConsoleUser } from './api.js';
import { FindingCounts, ruleFindingsOf } from './finding-counts.js';
import { secretNamesIn } from './secret-names.js';
import type { DisabledGlob, ToolDetail, ToolList, ToolRow, ToolUsage } from './tools-types.js';

const SUMMARY = 160;

/** As much of `history:calls` as these routes need. */
export interface UsageSource {
  usage(): Promise<{ readonly tools: readonly (ToolUsage & { readonly tool: string })[] }>;
}

/** As much of `history:disabled` as these routes need. */
export interface ToolSwitches {
  list(): readonly DisabledGlob[];
  covering(tool: GuardedTool): readonly DisabledGlob[];
  disable(name: string, by: string): Promise<void>;
  enable(name: string, formerName?: string): Promise<void>;
  lift(glob: string): Promise<void>;
}

@Service()
export class ToolRows {
  constructor(
    @inject(Inventory) private readonly inventory: Inventory,
    @inject(FindingCounts) private readonly findings: FindingCounts,
    @inject('history:disabled') private readonly switches: ToolSwitches,
    @inject('history:calls') private readonly calls: UsageSource,
  ) {}

  async list({ ctx }: ConsoleUser): Promise<ToolList> {
    const { inventory } = this;
    const warnings: string[] = [];
    const without = (what: string) => () =>
      void warnings.push(`${what} not shown, as the host's store failed.`);
    const { tools, personal } = await inventory.tools(ctx);
    const [usage, keys = [], profiles, counts] = await Promise.all([
      this.usage().catch(without('Usage is')),
      inventory.keys().catch(without('Keys are')),
      inventory.profiles(),
      this.findings.count(tools),
    ]);
    const rows = await mapInSlices(tools, (tool) => this.rowOf(tool, counts.of(tool), usage));
    return {
      tools: rows,
      keys,
      profiles,
      disabled: this.switches.list(),
      personal,
      warnings,
      isCounting: !counts.isComplete,
    };
  }

  async detail(user: ConsoleUser, name: string, plugin?: string): Promise<ToolDetail> {
    const tool = await this.get(user, name, plugin);
    const usage = await this.usage().catch(() => undefined);
    const [listing, findings] = [tool.listing(), ruleFindingsOf(tool)];
    return {
      ...this.rowOf(tool, findings.length, usage),
      listing: listing && textOf(listing),
      formerName: tool.formerName,
      scopes: tool.scopes,
      reason: tool.reason,
      findings: findings.map(({ rule, severity, param, message, fix }) => ({
        rule,
        severity,
        param,
        message,
        fix,
      })),
      secretNames: tool.state === 'served' ? secretNamesIn(listing?.inputSchema) : [],
      disabledBy: this.switches.covering({ ...tool, listing: tool }),
    };
  }

  async get(user: ConsoleUser, name: string, plugin?: string): Promise<InventoryTool> {
    const tool = await this.find(user, name, plugin);
    if (tool) return tool;
    throw new ApiError(
      404,
      `There is no tool ${JSON.stringify(clip(name))}. It may have gone since the list was read.`,
    );
  }

  async find({ ctx }: ConsoleUser, name: string, plugin?: string): Promise<InventoryTool | undefined> {
    const { tools } = await this.inventory.tools(ctx);
    const named = tools.filter((tool) => tool.name === name && tool.plugin === (plugin ?? tool.plugin));
    return named.find(({ state }) => state === 'served') ?? named[0];
  }

  private async usage(): Promise<ReadonlyMap<string, ToolUsage>> {
    const byName = new Map<string, ToolUsage>();
    // A name has several rows if it has been in several plugins.
    for (const row of (await this.calls.usage()).tools) {
      const other = byName.get(row.tool);
      const sum = (key: keyof ToolUsage) => row[key] + (other?.[key] ?? 0);
      byName.set(row.tool, {
        calls: sum('calls'),
        failures: sum('failures'),
        durationMs: sum('durationMs'),
        resultChars: sum('resultChars'),
        lastUsed: Math.max(row.lastUsed, other?.lastUsed ?? 0),
      });
    }
    return byName;
  }

  private rowOf(tool: InventoryTool, findingCount: number, usage?: ReadonlyMap<string, ToolUsage>): ToolRow {
    const { name, plugin, state, tokens, description = '', annotations: hints } = tool;
    const globs = state === 'withheld' ? this.switches.covering({ ...tool, listing: tool }) : [];
    const isDisabled = globs.length > 0;
    return {
      name,
      plugin,
      state: isDisabled ? 'disabled' : state,
      summary: clip(
        description
          .slice(0, 4 * SUMMARY)
          .replace(/[ \t\r\n]+/g, ' ')
          .trim(),
        SUMMARY,
      ),
      tokens,
      effect:
        hints?.readOnlyHint === true
          ? 'read-only'
          : hints?.destructiveHint === false
            ? undefined
            : 'destructive',
      isMeta: tool.isMeta || undefined,
      findingCount: findingCount || undefined,
      globs: isDisabled ? globs.map(({ glob }) => glob) : undefined,
      usage: usage ? usage.get(name) : null,
    };
  }
}

function textOf(listing: object): string | undefined {
  try {
    return stringifyJson(listing, 2);
  } catch {
    // It nests deeper than the call stack, which is why it is withheld.
    return undefined;
  }
}
