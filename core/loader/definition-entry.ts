import { z } from 'zod';
import type { Definition } from '../authoring/definitions.js';
import { locate } from '../diagnostics/location.js';
import type { Entry, Input, Kind } from '../model/entry.js';
import { inputOf, inputOfParams } from '../schema/input.js';
import { outputOf } from '../schema/output.js';
import { UriTemplate } from '../schema/uri-template.js';
import { buildEntry, type EntryContext, type EntryParts } from './build-entry.js';
import { mistakeIn, problemsInOptions } from './declaration.js';

const DEFINERS = { tool: 'defineTool', prompt: 'definePrompt', resource: 'defineResource' };

let noParameters: Input | undefined;

/** Makes an entry of what `defineTool`, `definePrompt` or `defineResource` returned. */
export function definitionEntry(
  kind: Kind,
  definition: Definition,
  context: EntryContext,
  origin: Entry['origin'],
): Entry {
  try {
    if (definition.kind !== kind)
      throw new Error(`it is listed under ${kind}s. Move it to ${definition.kind}s.`);
    const problems = problemsInOptions(kind, definition.data, 'definition');
    if (problems) throw new Error(problems);
    return buildEntry({ origin, ...partsOf(definition, context, origin) }, context);
  } catch (error) {
    const name = `${DEFINERS[definition.kind]} "${definition.data?.name}"`;
    throw mistakeIn({ name }, definition.trace, (error as Error).message);
  }
}

function partsOf(
  definition: Definition,
  { resolve, isForeign }: EntryContext,
  origin: Entry['origin'],
): Omit<EntryParts, 'origin'> {
  const { kind, data, trace } = definition;
  const template = kind === 'resource' ? templateOf(data.uri) : undefined;
  const input = data.input === undefined ? impliedInput(template) : inputOf(data.input, { isForeign });
  const undeclared = template?.variables.find(
    (name) => data.input !== undefined && !Object.hasOwn(input.advertised.properties ?? {}, name),
  );
  if (undeclared) throw new Error(`{${undeclared}} is not a property of its input. Add it there.`);
  const complete = kind === 'tool' ? undefined : data.complete;
  return {
    kind,
    input,
    template,
    options: data,
    output:
      kind === 'tool' && data.output
        ? outputOf(data.output, { keepsDialect: origin === 'source' })
        : undefined,
    handle: (args, ctx) => data.run(args, ctx),
    complete: complete && (({ name, typed, args }, ctx) => complete(typed, { name, args, ctx, resolve })),
    locate: () => locate(trace),
  };
}

function templateOf(uri: string): UriTemplate | undefined {
  const template = uri.includes('{') ? new UriTemplate(uri) : undefined;
  return template?.variables.length ? template : undefined;
}

function impliedInput(template: UriTemplate | undefined): Input {
  if (template) {
    const input = inputOfParams(template.variables.map((name) => ({ name, schema: z.string().optional() })));
    // Nobody wrote these parameters and no client sees them, so the rules have nothing to check.
    return { advertised: { type: 'object' }, check: (sent, depth) => input.check(sent, depth) };
  }
  noParameters ??= inputOfParams([]);
  return noParameters;
}
