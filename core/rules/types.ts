// The input and output of the rules: subjects, settings and findings.
import type { Location } from '../model/entry.js';
import type { Finding, Severity } from '../model/finding.js';

export type { Finding, Location, Severity };

export type Preset = 'standard' | 'essential';

/** By rule id. */
export type Severities = Readonly<Record<string, Severity | 'off' | undefined>>;

/** A tool, prompt or resource as a client would see it, or a plugin's instructions, and where it came from. */
export interface Subject {
  readonly kind: Finding['kind'];
  readonly name: string;
  readonly title?: string;
  readonly description?: string;
  /** For a prompt or a template, its arguments or variables as an object schema. */
  readonly inputSchema?: Readonly<Record<string, unknown>>;
  readonly outputSchema?: Readonly<Record<string, unknown>>;
  readonly annotations?: Readonly<Record<string, unknown>>;
  readonly uri?: string;
  /** The whole listing as clients get it, with `_meta`, icons and unknown fields. */
  readonly listing?: object;
  readonly plugin?: string;
  readonly siblings?: readonly string[];
  /** `preset` and `rules` override the settings. */
  readonly preset?: Preset;
  readonly rules?: Severities;
  /**
   * Finds the source line of the subject, or of a top-level parameter. It is slow, so it is called only for findings.
   */
  readonly locate?: (param?: string) => Location | undefined;
}

export interface RuleSettings {
  /** Default: `standard`. */
  readonly preset?: Preset;
  readonly rules?: Severities;
  /** By plugin name. These override `rules`. */
  readonly pluginRules?: Readonly<Record<string, Severities | undefined>>;
  /** Pairs of tool names, across plugins. */
  readonly siblings?: readonly (readonly [string, string])[];
  /** Tools by name that are served already and are not judged now. The cost does not grow with them. */
  readonly others?: Pick<ReadonlySet<string>, 'has'>;
  /** Whether the operator dropped this tool, so that naming it is no mistake. */
  readonly isExcluded?: (name: string) => boolean;
  /** Gives no warnings, and saves the time of the rules that could only warn. */
  readonly onlyErrors?: boolean;
  /** The caller reports clashing names and URIs itself. */
  readonly areNamesUnique?: true;
}
