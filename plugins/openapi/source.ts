import {
  Catalog,
  Credentials,
  DownloadBudget,
  inject,
  LOGGER,
  type Logger,
  OPTIONS,
  Publisher,
  type Reachability,
  Reporter,
  Secrets,
  Service,
  Setup,
} from 'flowforge-mcp';
import { readDocument } from './document/read.js';
import { asObject, asText } from './json.js';
import type { Options } from './options.js';
import { addSecretsOf, checkForwarded } from './request/credentials.js';
import { makeTools } from './tools.js';

const MANY_TOOLS = 100;

/** Publishes the operations of one API's document. */
@Service()
export class ApiSource {
  private reachability?: Reachability;

  constructor(
    @inject(OPTIONS) private readonly options: Options,
    @inject(Setup) private readonly setup: Setup,
    @inject(Publisher) private readonly publisher: Publisher,
    @inject(LOGGER) private readonly log: Logger,
    @inject(Secrets) private readonly secrets: Secrets,
    @inject(Credentials) private readonly personal: Credentials,
    @inject(Catalog) private readonly catalog: Catalog,
    @inject(Reporter) private readonly reporter: Reporter,
  ) {}

  async init(): Promise<void> {
    const { options, setup, secrets, personal, catalog } = this;
    checkForwarded(options, setup);
    addSecretsOf(options, secrets);
    const budget = new DownloadBudget(setup.limits.downloadBytes);
    const document = await readDocument(options, setup, budget);
    const { tools, withheld, reachability } = makeTools(document, options, setup, {
      secrets,
      budget,
      personal,
      catalog,
      reporter: this.reporter,
    });
    this.reachability = reachability;
    const { title, summary, description } = asObject(document.root.info);
    const about = [title, summary ?? description].flatMap((text) => asText(text) ?? []).join(': ');
    this.publisher.publish({ tools, withheld, description: about || undefined });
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

  async health(): Promise<void> {
    await this.reachability?.health();
  }
}
