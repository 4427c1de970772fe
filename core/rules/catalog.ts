import { Profile } from './profile.js';
import { textsOf } from './sent.js';
import type { RuleSettings, Subject } from './types.js';

/** The subjects that are being judged, among the tools that they may name. */
export class Catalog {
  readonly settings: RuleSettings;
  readonly profiles: readonly Profile[];
  readonly tools: readonly Profile[];
  /** The first tool of each name. */
  readonly toolsByName: ReadonlyMap<string, Profile>;
  #texts?: ReadonlySet<string>;

  constructor(subjects: readonly Subject[], settings: RuleSettings) {
    this.settings = settings;
    this.profiles = subjects.map((subject) => new Profile(subject, settings));
    this.tools = this.profiles.filter(({ subject }) => subject.kind === 'tool');
    this.toolsByName = new Map(this.tools.toReversed().map((tool) => [tool.name, tool]));
  }

  get texts(): ReadonlySet<string> {
    this.#texts ??= textsOf(this.profiles.map(({ subject }) => subject));
    return this.#texts;
  }

  /** Whether clients get this tool, be it judged now or earlier. */
  serves(name: string): boolean {
    return this.toolsByName.has(name) || this.settings.others?.has(name) === true;
  }

  /** Whether it is a mistake to name this tool. It is none if the operator dropped it. */
  lacks(name: string): boolean {
    return !this.serves(name) && !this.settings.overlooks?.(name);
  }
}
