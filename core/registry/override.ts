import type { Override } from '../config/plugin-entry.js';
import type { Entry } from '../model/entry.js';
import type { JsonObject } from '../model/json.js';
import { describeAt, removeAt } from '../schema/edit.js';
import { type Fixed, withFixed } from './fixed.js';

export interface Overridden {
  readonly entry: Entry;
  /** The dotted paths in `params` and `fixed` that lead to no parameter. */
  readonly strayPaths: readonly string[];
}

/** An entry with what the operator has said of it, but for its name. */
export function applyOverride(entry: Entry, override: Override): Overridden {
  const {
    title,
    description,
    annotations,
    scopes = entry.scopes,
    task = entry.task,
    params = {},
    fixed = {},
  } = override;
  const strayPaths: string[] = [];
  let schema = entry.input.advertised;
  const edit = (dotted: string, change: (path: string[]) => JsonObject | undefined) => {
    // A parameter's own name may have a dot in it.
    const path = Object.hasOwn(entry.input.advertised.properties ?? {}, dotted)
      ? [dotted]
      : dotted.split('.');
    const edited = change(path);
    if (edited) schema = edited;
    else strayPaths.push(dotted);
    return path;
  };
  for (const [dotted, text] of Object.entries(params)) edit(dotted, (path) => describeAt(schema, path, text));
  const { properties, additionalProperties = Object.keys(properties ?? {}).length === 0 } =
    entry.input.advertised;
  const values = Object.entries(fixed).map(([dotted, value]): Fixed => {
    const path = edit(dotted, (steps) => removeAt(schema, steps));
    const top = path.slice(0, 1);
    // Where any key is taken there is nothing to remove, but the value must still hold. Elsewhere it is only barred.
    return additionalProperties || describeAt(entry.input.advertised, top, '')
      ? [path, value]
      : [top, undefined];
  });

  const { listing } = entry;
  return {
    strayPaths,
    entry: {
      ...entry,
      scopes,
      task,
      input: withFixed(entry.input, schema, values),
      listing: {
        ...listing,
        ...(title !== undefined && { title }),
        ...(description !== undefined && { description }),
        ...(annotations && { annotations: { ...listing.annotations, ...annotations } }),
        ...(listing.inputSchema && { inputSchema: schema }),
        ...(Array.isArray(listing.arguments) && {
          arguments: (listing.arguments as { name: string }[])
            .filter(({ name }) => !Object.hasOwn(fixed, name))
            .map((argument) => ({
              ...argument,
              ...(Object.hasOwn(params, argument.name) && { description: params[argument.name] }),
            })),
        }),
      },
    },
  };
}
