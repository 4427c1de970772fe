// A plugin that uses the `Credentials` service as any author's would.
import {
  type Context,
  Credentials,
  definePlugin,
  inject,
  OPTIONS,
  type Plugin,
  Tool,
  type ToolOptions,
  z,
} from 'flowforge-mcp';
import { DESCRIPTION } from '../support/shop.js';

/** Written this way, since a linter takes `${…}` in a string for a mistake. */
export const user = (name: string) => `\${user:${name}}`;
export const claim = (name: string) => `\${caller:${name}}`;

/** Shows a value to the test in a form that is not masked. */
export const reversed = (text: string) => [...text].reverse().join('');

type Run = (ctx: Context, credentials: Credentials, options: Record<string, unknown>) => unknown;

/** A plugin that takes any options, with the one tool `NAME_use`. */
export function personal(
  name: string,
  run: Run,
  more: Partial<Plugin> = {},
  tool: Partial<ToolOptions> = {},
) {
  @Tool({ name: `${name}_use`, description: DESCRIPTION, ...tool })
  class Use {
    constructor(
      @inject(Credentials) private readonly credentials: Credentials,
      @inject(OPTIONS) private readonly options: Record<string, unknown>,
    ) {}

    run(ctx: Context) {
      return run(ctx, this.credentials, this.options);
    }
  }
  return definePlugin({ name, options: z.looseObject({}), tools: [Use], ...more });
}
