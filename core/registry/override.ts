// Applies the matching `overrides` to one entry: its texts, annotations, scopes and fixed arguments.
import { isDeepStrictEqual } from 'node:util';
import { bare } from '../config/near-miss.js';
import type { Override } from '../config/plugin-entry.js';
import type { Entry } from '../model/entry.js';
import { describeAt, namesAt, removeAt } from '../schema/edit.js';
import { completerWithFixed, type Fixed, withFixed } from './fixed.js';
import { FixedUri } from './fixed-uri.js';
import { fixedValue } from './fixed-value.js';
import type { Match } from './override-matcher.js';

/** One dotted path in an override's `params` or `fixed`, as it applies to one item. */
export interface PathUse {
  readonly match: Match;
  readonly dotted: string;
  readonly isFixed: boolean;
  /** Set if it leads to no parameter: the step that was not found, and the names that are there instead. */
  readonly miss?: {
    readonly step: string;
    readonly choices: readonly string[];
    /** Whether the fixed value is passed on all the same, because the schema takes any key there. */
    readonly isSent: boolean;
    /** The path of a parameter of the same name at another depth, if that is not fixed. */
    readonly elsewhere?: string;
  };
}

export interface Overridden {
  readonly entry: Entry;
  /** All the overrides that apply to it, merged. */
  readonly override?: Override;
  readonly paths: readonly PathUse[];
  /** The error message, if the operator has fixed one parameter to two values. */
  readonly conflict?: string;
  readonly fixedUri?: FixedUri;
}

/** Applies all but `name`, which `Tailoring` sets. */
export function applyOverrides(entry: Entry, matches: readonly Match[]): Overridden {
  if (matches.length === 0) return { entry, paths: [] };
  const override = merge(entry, matches);
  const { title, description, annotations, scopes = [], task = entry.task, params = {} } = override;
  const paths: PathUse[] = [];
  const settings: { use: PathUse; fixed: Fixed }[] = [];
  let schema = entry.input.advertised;
  for (const match of matches) {
    for (const [dotted, text] of Object.entries(match.override.params ?? {})) {
      const path = pathOf(entry, dotted);
      paths.push({ match, dotted, isFixed: false, miss: missAt(entry, path, match) });
      schema = describeAt(schema, path, text) ?? schema;
    }
    for (const [dotted, value] of Object.entries(match.override.fixed ?? {})) {
      const path = pathOf(entry, dotted);
      const miss = missAt(entry, path, match);
      const elsewhere = miss && namesakesOf(entry, path).find((other) => !isFixedBy(matches, other));
      const use = { match, dotted, isFixed: true, miss: miss && { ...miss, elsewhere } };
      paths.push(use);
      schema = removeAt(schema, path) ?? schema;
      settings.push({
        use,
        fixed: [path, use.miss && !use.miss.isSent ? undefined : fixedValue(entry, path, value)],
      });
    }
  }
  const fixed = settings
    .map((one) => one.fixed)
    .filter((one, index, all) => all.findIndex((other) => isDeepStrictEqual(one, other)) === index);
  const isFixed = (name: string) => fixed.some(([path]) => path.length === 1 && path[0] === name);

  const { listing, complete } = entry;
  const changed: Entry = {
    ...entry,
    scopes,
    task,
    input: withFixed(entry.input, schema, fixed),
    complete: complete && completerWithFixed(complete, fixed),
    listing: {
      ...listing,
      ...(title !== undefined && { title }),
      ...(description !== undefined && { description }),
      ...(annotations && { annotations: { ...listing.annotations, ...annotations } }),
      ...(listing.inputSchema && { inputSchema: schema }),
      ...(Array.isArray(listing.arguments) && {
        arguments: (listing.arguments as { name: string }[])
          .filter(({ name }) => !isFixed(name))
          .map((argument) => ({
            ...argument,
            ...(Object.hasOwn(params, argument.name) && { description: params[argument.name] }),
          })),
      }),
    },
  };
  const fixedUri = entry.template && fixed.length > 0 ? new FixedUri(entry.template, fixed) : undefined;
  return {
    entry: fixedUri?.guard(changed) ?? changed,
    override,
    paths,
    fixedUri,
    conflict: conflictIn(settings),
  };
}

/** Only an exact name replaces the item's own scopes. What a glob adds is needed even then. */
function merge({ kind, scopes: own }: Entry, matches: readonly Match[]): Override {
  const scopesOf = (isExact: boolean) =>
    matches.flatMap(({ by, override: { scopes } }) =>
      scopes && (by === 'name') === isExact ? [scopes] : [],
    );
  const exact = scopesOf(true);
  const merged: Override = { rules: {} };
  for (const { by, override } of matches) {
    const { annotations, params, rules, task, ...rest } = override;
    Object.assign(
      merged,
      Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== undefined)),
    );
    Object.assign(merged.rules, rules);
    if (params) merged.params = { ...merged.params, ...params };
    if (task && kind === 'tool') merged.task = task;
    if (annotations && (kind === 'tool' || by === 'name'))
      merged.annotations = { ...merged.annotations, ...annotations };
  }
  return { ...merged, scopes: [...(exact.length > 0 ? exact : [own]), ...scopesOf(false)].flat() };
}

/** Splits a dotted path into steps. It needs the schema, as a parameter's own name may have a dot in it. */
function pathOf(entry: Entry, dotted: string, outer: readonly string[] = []): string[] {
  if (!dotted.includes('.')) return [...outer, dotted];
  const names = parametersAt(entry, outer);
  if (names.includes(dotted)) return [...outer, dotted];
  const step = names.find((name) => dotted.startsWith(`${name}.`)) ?? dotted.slice(0, dotted.indexOf('.'));
  return pathOf(entry, dotted.slice(step.length + 1), [...outer, step]);
}

function parametersAt({ input, template }: Entry, path: readonly string[]): string[] {
  const variables = path.length === 0 ? (template?.variables ?? []) : [];
  return [...variables, ...namesAt(input.advertised, path)];
}

function missAt(entry: Entry, path: readonly string[], { by }: Match): PathUse['miss'] {
  const depth = path.findIndex((step, index) => !parametersAt(entry, path.slice(0, index)).includes(step));
  if (depth < 0) return undefined;
  const choices = parametersAt(entry, path.slice(0, depth));
  const { properties, additionalProperties = choices.length === 0 } = entry.input.advertised;
  // If the schema takes any key, the fixed value is still sent. Under a glob that needs a schema with no declared
  // keys, since a glob also matches tools that have no use for the value.
  const isSent =
    by === 'name'
      ? depth > 0 || Boolean(additionalProperties)
      : choices.length === 0 && (depth > 0 || (!properties && Boolean(additionalProperties)));
  return { step: path[depth] ?? '', choices, isSent: isSent && entry.kind !== 'resource' };
}

/** An API may take `owner` in one operation's path, as `body.owner` in another, and as `owner_query` in a third. */
function namesakesOf(entry: Entry, path: readonly string[]): string[] {
  if (path.length > (path[0] === 'body' ? 2 : 1)) return [];
  const name = bare(path.at(-1) ?? '');
  return [[], ['body']].flatMap((outer) => {
    const isNamesake = (other: string) =>
      bare(other.replace(/_(?:query|header|cookie)$/, '')) === name &&
      (bare(other) !== name || outer.length !== path.length - 1);
    return parametersAt(entry, outer).flatMap((other) =>
      isNamesake(other) ? [...outer, other].join('.') : [],
    );
  });
}

function isFixedBy(matches: readonly Match[], dotted: string): boolean {
  return matches.some(({ override: { fixed = {} } }) =>
    Object.keys(fixed).some((key) => `${dotted}.`.startsWith(`${key}.`)),
  );
}

/** Describes two different values for one parameter. It quotes neither, as they may be secrets. */
function conflictIn(settings: readonly { use: PathUse; fixed: Fixed }[]): string | undefined {
  const values = settings.filter(({ fixed: [, value] }) => value !== undefined);
  for (const { use, fixed } of values) {
    const rival = values.find(
      (other) =>
        fixed[0].every((step, i) => other.fixed[0][i] === step) && !isDeepStrictEqual(fixed, other.fixed),
    );
    if (rival)
      return `"${use.dotted}" in the override "${use.match.key}" and "${rival.use.dotted}" in "${rival.use.match.key}" fix one parameter to different values.`;
  }
  return undefined;
}
