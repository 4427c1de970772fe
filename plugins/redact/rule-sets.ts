// Decides which rules apply to a call, from the entries that its data comes from.
import { type Call, inject, OPTIONS, Service } from 'flowforge-mcp';
import type { Options } from './options.js';
import { compileRules, type Finder, type Rule } from './rules/index.js';

/** Each rule is compiled once, however many entries have it. */
export interface CompiledRule {
  readonly finder: Finder;
  readonly isPattern: boolean;
}

@Service()
export class RuleSets {
  private readonly byPlugin = new Map<string, readonly CompiledRule[]>();
  private readonly features: ReadonlySet<string>;
  private common: readonly CompiledRule[] = [];

  constructor(@inject(OPTIONS) private readonly options: Options) {
    this.features = new Set(options.features);
  }

  async init(): Promise<void> {
    const { redact, plugins, apis, mcpServers } = this.options;
    const compiled = new Map<string, Promise<CompiledRule>>();
    const compile = (rule: Rule) => {
      const key = typeof rule === 'string' ? rule : `/${rule.pattern}`;
      const known =
        compiled.get(key) ?? compileRules([rule]).then((finder) => ({ finder, isPattern: key !== rule }));
      compiled.set(key, known);
      return known;
    };
    const compileAll = (rules: readonly Rule[]) => Promise.all(new Set(rules.map(compile)));
    this.common = await compileAll(redact);
    for (const [plugin, { redact: own }] of Object.entries({ ...plugins, ...apis, ...mcpServers }))
      this.byPlugin.set(plugin, own ? await compileAll([...redact, ...own]) : []);
  }

  /** Whether nothing that this plugin sends is redacted. What it gets from nested calls has been already. */
  isExempt(plugin: string): boolean {
    return !this.features.has(plugin) && this.of(plugin).length === 0;
  }

  /** Those of every entry whose data the call has. A script or a kept result has no data of its own, if it has any other. */
  for({ plugin, ctx }: Call): readonly CompiledRule[] {
    return this.isExempt(plugin) ? [] : this.ofPlugins(ctx.origins.map((origin) => origin.plugin));
  }

  /** The first is the plugin that was called. Without any, it gives the top-level rules. */
  ofPlugins(plugins: readonly string[]): readonly CompiledRule[] {
    const [plugin] = plugins;
    if (plugin === undefined) return this.common;
    if (this.isExempt(plugin)) return [];
    const sources = plugins.filter((name) => !this.features.has(name));
    if (sources.length <= 1) return this.of(sources[0] ?? plugin);
    return [...new Set(sources.flatMap((name) => this.of(name)))];
  }

  private of(plugin: string): readonly CompiledRule[] {
    return this.byPlugin.get(plugin) ?? this.common;
  }
}
