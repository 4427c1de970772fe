import { type Parameter, parametersOf } from './parameters.js';
import { verbOf } from './text/names.js';
import type { Subject } from './types.js';

/** A subject with what several rules need worked out once, and junk from a foreign server made harmless. */
export interface Entry {
  readonly subject: Subject;
  readonly position: number;
  readonly name: string;
  /** Trimmed; empty when there is none. */
  readonly description: string;
  readonly verb: string | undefined;
  readonly parameters: readonly Parameter[];
}

export interface Listing {
  readonly entries: readonly Entry[];
  readonly tools: readonly Entry[];
  /** The first tool of each name. */
  readonly toolsByName: ReadonlyMap<string, Entry>;
  readonly configuredSiblings: readonly (readonly [string, string])[];
}

export function toListing(
  subjects: readonly Subject[],
  configuredSiblings: Listing['configuredSiblings'],
): Listing {
  const entries = subjects.map(toEntry);
  const tools = entries.filter((entry) => entry.subject.kind === 'tool');
  const toolsByName = new Map(tools.toReversed().map((tool) => [tool.name, tool]));
  return { entries, tools, toolsByName, configuredSiblings };
}

export function toEntry(subject: Subject, position: number): Entry {
  const name = typeof subject.name === 'string' ? subject.name : '';
  return {
    subject,
    position,
    name,
    description: typeof subject.description === 'string' ? subject.description.trim() : '',
    verb: verbOf(name),
    parameters: subject.kind === 'instructions' ? [] : parametersOf(subject.inputSchema),
  };
}
