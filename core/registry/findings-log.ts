import type { Logger } from 'pino';
import type { Finding } from '../rules/index.js';
import { describeFinding, reasonFor, type Withheld } from './findings.js';

/** Logs each withheld entry and each finding when it first appears, and not again at every publication. */
export class FindingsLog {
  private readonly logged = new Map<string | undefined, ReadonlySet<string>>();

  constructor(private readonly log: Logger) {}

  /** Takes all that holds now for one plugin, or without one for the config, and logs what is new. */
  update(plugin: string | undefined, withheld: readonly Withheld[], findings: readonly Finding[]): void {
    const earlier = this.logged.get(plugin);
    const lines = new Set<string>();
    const logOnce = (about: object, line: string) => {
      if (!earlier?.has(line) && !lines.has(line)) this.log.warn({ plugin, ...about }, line);
      lines.add(line);
    };
    for (const one of withheld) {
      const what = one.kind === 'instructions' ? 'its instructions are' : `the ${one.kind} ${one.name} is`;
      logOnce({ [one.kind]: one.name }, `${what} withheld: ${reasonFor(one)}`);
    }
    for (const finding of findings)
      logOnce({ tool: finding.tool, rule: finding.rule }, describeFinding(finding));
    this.logged.set(plugin, lines);
  }
}
