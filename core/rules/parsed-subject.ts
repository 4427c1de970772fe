import { isObject } from '../model/json.js';
import { type Visit, walk } from '../schema/walk.js';
import { type Parameter, parametersIn } from './parameters.js';
import { presetOf, type RuleId, severityOf } from './presets.js';
import { type Subschema, subschemasOf } from './subschemas.js';
import { verbOf } from './text/names.js';
import { actionOf, openingVerb, wordsOfToolName } from './text/verbs.js';
import type { Preset, RuleSettings, Severity, Subject } from './types.js';

/** A subject as the rules read it: malformed fields get defaults, and what several rules need is computed once. */
export class ParsedSubject {
  readonly subject: Subject;
  readonly preset: Preset;
  readonly #settings: RuleSettings;
  readonly name: string;
  /** Trimmed; empty when there is none. */
  readonly description: string;
  readonly words: readonly string[];
  /** The verb that the description starts with. */
  readonly opening: string | undefined;
  /** The word of the name that says what the tool does. */
  readonly action: string | undefined;
  /**
   * The name's verb by the FlowForge standard. Unset if that word is only a prefix, as in `archive_search_documents`.
   */
  readonly verb: string | undefined;
  #subschemas?: readonly Subschema[];
  #visits?: readonly Visit[];
  #parameters?: readonly Parameter[];

  constructor(subject: Subject, settings: RuleSettings) {
    this.subject = subject;
    this.preset = presetOf(subject, settings);
    this.#settings = settings;
    this.name = typeof subject.name === 'string' ? subject.name : '';
    this.description = typeof subject.description === 'string' ? subject.description.trim() : '';
    this.words = wordsOfToolName(this.name);
    this.opening = openingVerb(this.description);
    this.action = actionOf(this.words, this.opening);
    const verb = verbOf(this.name);
    const [at, actionAt] = [this.words.indexOf(verb ?? ''), this.words.indexOf(this.action ?? '')];
    const isPrefix = actionAt > at && !['and', 'or'].includes(this.words[actionAt - 1] ?? '');
    this.verb = isPrefix ? undefined : verb;
  }

  severityOf(rule: RuleId): Severity | 'off' {
    return severityOf(rule, this.subject, this.#settings);
  }

  /** Every schema that is written in the input and the output. */
  get subschemas(): readonly Subschema[] {
    const { inputSchema, outputSchema } = this.subject;
    this.#subschemas ??= subschemasOf(inputSchema, 'input').concat(subschemasOf(outputSchema, 'output'));
    return this.#subschemas;
  }

  /** Every schema that the input reaches. */
  get visits(): readonly Visit[] {
    const { kind, inputSchema } = this.subject;
    this.#visits ??= kind !== 'instructions' && isObject(inputSchema) ? walk(inputSchema) : [];
    return this.#visits;
  }

  get parameters(): readonly Parameter[] {
    this.#parameters ??= parametersIn(this.visits, this.subject.inputSchema ?? {});
    return this.#parameters;
  }
}
