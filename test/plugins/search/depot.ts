import { definePlugin, defineTool, inject, type Publication, Publisher, Service, z } from 'flowforge-mcp';

const READS = { readOnlyHint: true };

export function weigher(name: string, description: string) {
  return defineTool({ name, description, annotations: READS, run: () => `${name} ran` });
}

/** A plugin with a tool for each thing that must hold through search, and a source that a test can drive. */
export function makeDepot() {
  const runs: string[] = [];
  let publisher: Publisher | undefined;

  @Service()
  class Scales {
    constructor(@inject(Publisher) given: Publisher) {
      publisher = given;
    }
  }

  const plugin = definePlugin({
    name: 'depot',
    sources: [Scales],
    middleware: [(call, next) => runs.push(call.name) && next()],
    tools: [
      defineTool({
        name: 'count_crates',
        description: 'Count the crates in an aisle.',
        annotations: READS,
        scopes: ['read'],
        input: z.object({ aisle: z.int().describe('Its number.') }),
        output: z.object({ crates: z.int() }),
        run({ aisle }, ctx) {
          ctx.progress(1, 2, 'Halfway');
          return { crates: aisle * 10 };
        },
      }),
      defineTool({
        name: 'burn_crates',
        description: 'Burn every crate. This cannot be undone.',
        annotations: { destructiveHint: true },
        scopes: ['write'],
        run: () => 'Burnt.',
      }),
      defineTool({
        name: 'label_pallet',
        description: 'Label a pallet as the user says.',
        annotations: { destructiveHint: false },
        scopes: ['write'],
        run: async (_, ctx) => (await ctx.elicit('Which label?', z.object({ label: z.string() })))?.label,
      }),
    ],
  });
  return {
    runs,
    entry: { use: plugin, preset: 'essential' as const },
    publish: (publication: Publication) => publisher?.publish(publication),
  };
}
