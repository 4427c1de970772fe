// What the routes for tools and changes take and answer. The web app imports these types too.
// Times are epoch milliseconds. Every text but the names of keys and profiles may be a server's, so hostile.

/**
 * `disabled`: the operator has disabled it. `withheld`: a rule, a guard or the lock keeps it back.
 * `excluded`: the config's top-level `tools` leaves it out.
 */
export type ToolState = 'served' | 'disabled' | 'withheld' | 'excluded';

/** The calls that the history still has. */
export interface ToolUsage {
  readonly calls: number;
  readonly failures: number;
  /** The sum over the calls, as is `resultChars`. */
  readonly durationMs: number;
  readonly resultChars: number;
  readonly lastUsed: number;
}

/** `plugin` and `name` identify it together: a tool may be withheld since another plugin has its name. */
export interface ToolRow {
  readonly name: string;
  readonly plugin: string;
  readonly state: ToolState;
  /** The start of its description, on one line. */
  readonly summary: string;
  /** An estimate of what its listing costs a model. */
  readonly tokens: number;
  /** By its annotations. Missing for a tool that writes, and says that it destroys nothing. */
  readonly effect?: 'read-only' | 'destructive';
  /** Set on the tools of search, results and code. Only its exact name disables one. */
  readonly isMeta?: true;
  /** How many findings `ToolDetail` has. Missing for none. */
  readonly findingCount?: number;
  /** Those of `ToolList.disabled` that disable it. */
  readonly globs?: readonly string[];
  /** Missing if it has no calls, and `null` if the history could not be read. */
  readonly usage?: ToolUsage | null;
}

/** `GET /console/api/tools` */
export interface ToolList {
  /** In the config's order. */
  readonly tools: readonly ToolRow[];
  /** What can be viewed as. */
  readonly keys: readonly string[];
  readonly profiles: readonly string[];
  /** The globs that are disabled, oldest first. */
  readonly disabled: readonly DisabledGlob[];
  /** The plugins that list tools to each caller apart. Only what they list to this user is here. */
  readonly personal: readonly string[];
  /** What could not be read, such as the usage while the store is down. Each is a sentence. */
  readonly warnings: readonly string[];
  /** Whether some tools' findings have yet to be counted. */
  readonly isCounting: boolean;
}

export interface DisabledGlob {
  /** Set if `glob` is the name of a whole server or plugin. */
  readonly isServer?: boolean;
  readonly glob: string;
  /** Who disabled it. */
  readonly by: string;
  readonly time: number;
}

export interface ToolFinding {
  readonly rule: string;
  readonly severity: 'error' | 'warn';
  /** A dotted path. */
  readonly param?: string;
  readonly message: string;
  readonly fix: string;
}

/** `GET /console/api/tools/detail?name=NAME[&plugin=PLUGIN]`. 404 if there is none. Without `plugin`, the served one. */
export interface ToolDetail extends ToolRow {
  /** Indented JSON, as text so that long numbers stay exact. Missing if the source's tool was unusable. */
  readonly listing?: string;
  /** Its name before the operator renamed it. */
  readonly formerName?: string;
  /** Each is a scope, or a choice of scopes in words. */
  readonly scopes: readonly string[];
  /** Why it is not served, and the fix. */
  readonly reason?: string;
  readonly findings: readonly ToolFinding[];
  /** The parameters whose names read as a secret's. Empty unless it is served. */
  readonly secretNames: readonly string[];
  /** The disabled globs that cover it. */
  readonly disabledBy: readonly DisabledGlob[];
}

/**
 * `GET /console/api/tools/view?key=NAME` or `?scopes=a,b`, each with an optional `&profile=NAME`, which also works
 * alone. 400 for an unknown key or profile.
 */
export interface ToolView {
  /** The names of the tools that this caller may call. */
  readonly callable: readonly string[];
  /** What its `tools/list` has. Under search that is only a few. */
  readonly listed: readonly string[];
  /** The cost of its lists and instructions. */
  readonly tokens: number;
  readonly instructions?: string;
  /** Why it sees nothing, as when it lacks the profile's scopes. */
  readonly refusal?: string;
}

/**
 * The body of `POST /console/api/tools/disable` and `/enable`, which need `console:admin`. `name` is one tool's, and
 * never a glob. `glob` is only for `enable`, and lifts one of `ToolList.disabled`. Both answer `{}` once this host has
 * followed. `enable` answers 409 if a wider glob still covers the tool.
 */
export type ToolSwitch = { readonly name: string } | { readonly glob: string };

/** A run of words. Its invisible and lookalike characters are spelled out, as in `<U+200B>`. */
export interface WordPart {
  readonly type: 'same' | 'removed' | 'added';
  readonly text: string;
}

export interface FieldChange {
  /** A dotted path in the listing. Empty for instructions. */
  readonly path: string;
  /** Without the `added` parts it is the text before, and without the `removed` ones the text now. */
  readonly parts: readonly WordPart[];
}

export interface LockChange {
  readonly plugin: string;
  readonly kind: 'tool' | 'prompt' | 'resource' | 'instructions';
  /** Spelled out as a `WordPart` is. Empty for instructions. */
  readonly name: string;
  readonly type: 'new' | 'changed' | 'removed';
  /** Whether it is withheld now, by the lock or for another reason. */
  readonly isWithheld: boolean;
  readonly fields: readonly FieldChange[];
  /** The command that accepts it. */
  readonly command: string;
  /** How many other changes that command accepts, as it goes by names. */
  readonly alsoAccepts: number;
}

/** `GET /console/api/changes` */
export interface LockChanges {
  /** `missing`: there is no lock file yet. `off`: the config has `lock: off`. Neither has changes. */
  readonly state: 'locked' | 'missing' | 'off';
  readonly file: string;
  /** The command that accepts everything, or makes the file. */
  readonly command: string;
  /** Has the host follow the file. Set if that has changed since the host read it. */
  readonly reloadCommand?: string;
  /** The first of them, by plugin, kind and name. */
  readonly changes: readonly LockChange[];
  /** How many there are in all. */
  readonly total: number;
  /** The plugins that could not be compared in full, as when a server is down. */
  readonly unread: readonly { readonly plugin: string; readonly reason: string }[];
}
