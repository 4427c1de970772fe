import { textsOf } from './listing-texts.js';
import { ParsedSubject } from './parsed-subject.js';
import type { RuleSettings, Subject } from './types.js';

/** What a rule can see of a run: the settings, every subject being checked, and which tools exist. */
export class RuleContext {
  readonly settings: RuleSettings;
  readonly subjects: readonly ParsedSubject[];
  readonly tools: readonly ParsedSubject[];
  /** The first tool of each name. */
  readonly toolsByName: ReadonlyMap<string, ParsedSubject>;
  #texts?: ReadonlySet<string>;

  constructor(given: readonly Subject[], settings: RuleSettings) {
    this.settings = settings;
    this.subjects = given.map((subject) => new ParsedSubject(subject, settings));
    this.tools = this.subjects.filter(({ subject }) => subject.kind === 'tool');
    this.toolsByName = new Map(this.tools.toReversed().map((tool) => [tool.name, tool]));
  }

  get texts(): ReadonlySet<string> {
    this.#texts ??= textsOf(this.subjects.map(({ subject }) => subject));
    return this.#texts;
  }

  /** Whether clients get this tool: it is checked in this run, or was in an earlier one. */
  serves(name: string): boolean {
    return this.toolsByName.has(name) || this.settings.others?.has(name) === true;
  }

  /** Whether naming this tool is a mistake: it is not served, and not because the operator excluded it. */
  lacks(name: string): boolean {
    return !this.serves(name) && !this.settings.isExcluded?.(name);
  }
}
