// Asks the plugins' `withhold` hooks which tools to keep back.
import { isDeepStrictEqual } from 'node:util';
import type { Entry } from '../model/entry.js';
import type { Finding } from '../model/finding.js';
import type { Hooks, OfferedTool } from '../model/hooks.js';
import type { Withheld } from './findings.js';
import type { Registration } from './registration.js';

type Answers = readonly (Withheld & { readonly entry: Entry })[];

const NONE: Answers = [];

export class WithholdHooks {
  private hooks: Hooks['withhold'] = [];
  /** By `Registration.items`, which each publication replaces. */
  private readonly answers = new WeakMap<object, Answers>();

  /** The same array until the plugin publishes, or an answer changes. */
  withheldOf(registration: Registration): Answers {
    const answers = this.answers.get(registration.items) ?? this.ask(registration);
    this.answers.set(registration.items, answers);
    return answers;
  }

  /** Asks these hooks about every tool anew, and says whether any answer has changed. */
  askAgain(hooks: Hooks['withhold'], registrations: readonly Registration[]): boolean {
    this.hooks = hooks;
    const changed = registrations.filter((one) => {
      const answers = this.ask(one);
      return !isDeepStrictEqual(answers, this.answers.get(one.items)) && this.answers.set(one.items, answers);
    });
    return changed.length > 0;
  }

  private ask({ accepted, instance }: Registration): Answers {
    if (this.hooks.length === 0) return NONE;
    let hasFailed = false;
    const withheld = [...accepted, ...instance.extensions.metaTools].flatMap((entry) => {
      if (entry.kind !== 'tool') return [];
      const tool = offered(entry);
      const about = {
        severity: 'error',
        plugin: tool.plugin,
        kind: 'tool',
        tool: tool.listing.name,
      } as const;
      const findings = this.hooks.flatMap(({ run, owner, className }): Finding | [] => {
        try {
          const answer = run(tool);
          if (answer === undefined) return [];
          if (typeof answer.message !== 'string')
            throw new TypeError('A withhold hook must return { rule, message, fix } at once, or nothing.');
          return { ...answer, ...about };
        } catch (err) {
          if (!hasFailed) owner.log.error({ err }, `${className} failed, so the tool is withheld`);
          hasFailed = true;
          const message = `A hook of the plugin "${owner.name}" failed.`;
          return { rule: 'withheld', message, fix: "The server's log has the cause.", ...about };
        }
      });
      return findings.length > 0 ? { kind: about.kind, name: about.tool, findings, entry } : [];
    });
    return withheld.length > 0 ? withheld : NONE;
  }
}

/** Without the schemas, as copying those of every tool would slow startup. */
function offered({ listing, owner, formerName, standsIn, isMeta = false }: Entry): OfferedTool {
  const { name, title, description, annotations } = listing;
  return {
    listing: { name, title, description, annotations: { ...annotations } },
    plugin: owner.name,
    formerName,
    isMeta,
    standsIn,
  };
}
