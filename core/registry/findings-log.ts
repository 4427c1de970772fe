import type { Logger } from 'pino';
import type { Finding } from '../rules/index.js';
import { describeFinding, reasonFor, type Withheld } from './findings.js';

/** Logs what is withheld or doubtful when it becomes so, and not again at each publication. */
export class FindingsLog {
  private readonly logged = new Map<string | undefined, ReadonlySet<string>>();

  constructor(private readonly log: Logger) {}

  /** Without a plugin, they are about the config. */
  update(plugin: string | undefined, withheld: readonly Withheld[], findings: readonly Finding[]): void {
    const earlier = this.logged.get(plugin);
    const lines = new Set<string>();
    const tell = (about: object, line: string) => {
      if (!earlier?.has(line) && !lines.has(line)) this.log.warn({ plugin, ...about }, line);
      lines.add(line);
    };
    for (const one of withheld) {
      const what = one.kind === 'instructions' ? 'its instructions are' : `the ${one.kind} ${one.name} is`;
      tell({ [one.kind]: one.name }, `${what} withheld: ${reasonFor(one)}`);
    }
    for (const finding of findings)
      tell({ tool: finding.tool, rule: finding.rule }, describeFinding(finding));
    this.logged.set(plugin, lines);
  }
}
