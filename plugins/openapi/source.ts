import { inject, LOGGER, type Logger, OPTIONS, Publisher, Service, Setup } from 'flowforge-mcp';
import { readDocument } from './document/read.js';
import type { Options } from './options.js';
import { makeTools } from './tools.js';

const MANY_TOOLS = 100;

/** Publishes the operations of one API's document. */
@Service()
export class ApiSource {
  constructor(
    @inject(OPTIONS) private readonly options: Options,
    @inject(Setup) private readonly setup: Setup,
    @inject(Publisher) private readonly publisher: Publisher,
    @inject(LOGGER) private readonly log: Logger,
  ) {}

  async init(): Promise<void> {
    const { options, setup } = this;
    const { tools, withheld } = makeTools(
      await readDocument(options, setup.folder, setup.signal),
      options,
      setup,
    );
    this.publisher.publish({ tools, withheld });
    if (tools.length + withheld.length === 0) {
      this.log.warn(
        `${setup.name} has no tools: its document has no operation that \`tags\` and \`tools\` keep.`,
      );
    } else if (tools.length > MANY_TOOLS && !setup.search) {
      this.log.warn(
        `${setup.name} has ${tools.length} tools, which crowd a model's context. Select some with \`tags\` or ` +
          '`tools.include` (`flowforge-mcp list` shows what each tag costs), or let the model find them with ' +
          '--search or `search: true`.',
      );
    }
  }
}
