import type { Logger } from 'pino';
import { type Reply, reply } from '../authoring/reply.js';
import type { Entry } from '../model/entry.js';
import { inputOf } from '../schema/input.js';
import { outputOf } from '../schema/output.js';
import { FIND_TOOLS } from './listings.js';
import { fitMatches } from './matches.js';
import type { Search, ToolIndex } from './tool-index.js';

const NOTHING_FOUND = "No tool matches. Try other words, or a plugin's name.";

/** Makes the `find_tools` that answers one caller from one set of tools. All of them share an index. */
export class Finder {
  private readonly input = inputOf(FIND_TOOLS.inputSchema);
  private readonly output = outputOf(FIND_TOOLS.outputSchema);
  private index: Promise<ToolIndex> | undefined;

  constructor(
    private readonly log: Logger,
    private readonly resultBytes: number,
  ) {}

  entryFor(tools: readonly Entry[], isAllowed: Search['isAllowed']): Entry {
    return {
      kind: 'tool',
      listing: FIND_TOOLS,
      original: FIND_TOOLS,
      owner: { name: 'search', log: this.log, middleware: [] },
      origin: 'definition',
      scopes: [],
      input: this.input,
      output: this.output,
      handle: ({ query, limit = FIND_TOOLS.inputSchema.properties.limit.default }) =>
        this.find(tools, { query: String(query), limit: Number(limit), isAllowed }),
    };
  }

  private async find(tools: readonly Entry[], search: Search): Promise<Reply> {
    this.index ??= import('./tool-index.js').then(({ ToolIndex }) => new ToolIndex());
    const found = await (await this.index).search(tools, search);
    return reply({
      structured: {
        tools: fitMatches(
          found.map(({ listing }) => listing),
          this.resultBytes,
        ),
      },
      content: found.length === 0 ? [{ type: 'text', text: NOTHING_FOUND }] : [],
    });
  }
}
