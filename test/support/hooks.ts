import {
  Catalog,
  type Context,
  definePlugin,
  Hook,
  inject,
  Route,
  type RouteOptions,
  Tool,
  type ToolOptions,
} from 'flowforge-mcp';
import { DESCRIPTION } from './shop.js';

// biome-ignore lint/suspicious/noExplicitAny: each kind of hook has arguments of its own
type Run = (...args: any[]) => any;

/** A class whose `run` is this function, which gets the `Catalog` after its usual arguments. */
function classOf(run: Run) {
  class Member {
    constructor(@inject(Catalog) readonly catalog: Catalog) {}

    run(...args: unknown[]) {
      return run(...args, this.catalog);
    }
  }
  return Member;
}

function decorated(decorator: Run, run: Run) {
  const member = classOf(run);
  decorator(member);
  return member;
}

export const hook = (name: Parameters<typeof Hook>[0], run: Run) => decorated(Hook(name), run);

export const route = (options: RouteOptions, run: Run) => decorated(Route(options), run);

/** A tool that calls others. */
export const composite = (
  name: string,
  run: (ctx: Context, catalog: Catalog) => unknown,
  more: Partial<ToolOptions> = {},
) => decorated(Tool({ name, description: DESCRIPTION, ...more }), run);

/** A plugin with one hook. */
export const guard = (name: Parameters<typeof Hook>[0], run: Run, plugin = 'guard') =>
  definePlugin({ name: plugin, hooks: [hook(name, run)] });
