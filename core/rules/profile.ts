import { isSchema } from '../schema/forms.js';
import { type Visit, walk } from '../schema/walk.js';
import { type Parameter, parametersIn } from './parameters.js';
import { verbOf } from './text/names.js';
import type { Preset, Subject } from './types.js';

/** A subject with junk from a foreign server made harmless. What several rules need is worked out once, if asked for. */
export class Profile {
  readonly subject: Subject;
  readonly preset: Preset;
  readonly name: string;
  /** Trimmed; empty when there is none. */
  readonly description: string;
  #visits?: readonly Visit[];
  #parameters?: readonly Parameter[];

  constructor(subject: Subject, preset: Preset) {
    this.subject = subject;
    this.preset = preset;
    this.name = typeof subject.name === 'string' ? subject.name : '';
    this.description = typeof subject.description === 'string' ? subject.description.trim() : '';
  }

  get verb(): string | undefined {
    return verbOf(this.name);
  }

  /** Every schema that the input reaches. */
  get visits(): readonly Visit[] {
    const { kind, inputSchema } = this.subject;
    this.#visits ??= kind !== 'instructions' && isSchema(inputSchema) ? walk(inputSchema) : [];
    return this.#visits;
  }

  get parameters(): readonly Parameter[] {
    this.#parameters ??= parametersIn(this.visits, this.subject.inputSchema ?? {});
    return this.#parameters;
  }
}
