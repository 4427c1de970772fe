// Validates the options of decorators and definitions, and the shape of a decorated class.
import { z } from 'zod';
import type { Class } from '../authoring/injection.js';
import { type Field, type Role, type Trace, wireName } from '../authoring/metadata.js';
import { scopesSchema } from '../config/scopes.js';
import { explainIssues } from '../diagnostics/explain.js';
import { at } from '../diagnostics/location.js';
import type { Kind } from '../model/entry.js';
import { appOption } from './app.js';

const callable = z.custom((value) => typeof value === 'function', 'Give a function');
const record = z.record(z.string(), z.unknown()).optional();
const milliseconds = z
  .number()
  .positive()
  .max(2 ** 31 - 1)
  .optional();
const timeouts = { timeoutMs: milliseconds, maxTimeoutMs: milliseconds };
const hint = z.boolean().optional();
const annotations = z.strictObject({
  title: z.string().optional(),
  readOnlyHint: hint,
  destructiveHint: hint,
  idempotentHint: hint,
  openWorldHint: hint,
});

// Plugins run without a type check, so a misspelt `scopes` would otherwise leave a tool open.
const described = z.strictObject({
  name: z.string(),
  title: z.string().optional(),
  description: z.string().optional(),
  scopes: scopesSchema.optional(),
  icons: z.array(z.looseObject({ src: z.string() })).optional(),
  _meta: record,
});
const OF_CLASSES = {
  tool: described.extend({
    ...timeouts,
    annotations: annotations.optional(),
    siblings: z.array(z.string()).optional(),
    tags: z.array(z.string()).optional(),
    task: z.enum(['optional', 'required']).optional(),
    deferTask: hint,
    app: appOption.optional(),
    output: z.unknown().optional(),
  }),
  prompt: described,
  resource: described.extend({
    uri: z.string().regex(/^[a-z][a-z\d+.-]*:/i, "Start it with a scheme, as in 'notes://{name}'"),
    mimeType: z.string().optional(),
    subscribe: callable.optional(),
  }),
};
const data = { ...timeouts, input: z.unknown().optional(), extra: record, run: callable };
const OF_DEFINITIONS = {
  // Another server's tool may have annotations that this host does not know.
  tool: OF_CLASSES.tool.extend({
    ...data,
    annotations: annotations.loose().optional(),
    addedParameters: z.array(z.string()).optional(),
    standsIn: hint,
  }),
  prompt: OF_CLASSES.prompt.extend({ ...data, complete: callable.optional() }),
  resource: OF_CLASSES.resource.extend({
    ...data,
    complete: callable.optional(),
    unlisted: hint,
    readsLinks: hint,
    covers: callable.optional(),
  }),
};

/** Stands in for any dependency, so that a class can be constructed without starting a service. */
const INERT: unknown = new Proxy(() => {}, {
  get: (_, key) => (key === Symbol.toPrimitive ? () => '' : key === 'then' ? undefined : INERT),
  apply: () => INERT,
});

export function mistakeIn({ name }: { readonly name: string }, trace: Trace, message: string): Error {
  return new Error(`${name}${at(trace)}: ${message}`);
}

/** What is wrong with the options of a decorator or a definition, if anything is. */
export function problemsInOptions(
  kind: Kind,
  options: unknown,
  of: 'class' | 'definition',
): string | undefined {
  const schema = (of === 'class' ? OF_CLASSES : OF_DEFINITIONS)[kind];
  const { error } = schema.safeParse(options);
  return error && explainIssues(error, schema).join(' ');
}

/** Refuses the mistakes in a decorated class that would otherwise show only in a call. */
export function checkDeclaration(
  target: Class,
  role: Extract<Role, { kind: Kind }> & { trace: Trace },
  fields: readonly Field[],
): void {
  const problems = problemsInOptions(role.kind, role.options, 'class');
  if (problems) throw mistakeIn(target, role.trace, problems);
  const sample = construct(target);
  const names = new Set<string>();
  for (const field of fields) {
    const { property, trace } = field;
    const name = `${field.source} "${wireName(field)}"`;
    if (property === 'run') {
      throw mistakeIn(
        target,
        trace,
        "a property called run would replace the method. Rename the property, and pass { name: 'run' } as @Param's third argument.",
      );
    }
    if (sample?.[property] !== undefined) {
      throw mistakeIn(
        target,
        trace,
        `"${property}" has an initializer, which clients cannot see. Remove it, and put .default(…) on the schema.`,
      );
    }
    if (names.has(name)) throw mistakeIn(target, trace, `two properties are the ${name}. Rename one.`);
    names.add(name);
  }
  if (sample && typeof sample.run !== 'function')
    throw mistakeIn(target, role.trace, 'it has no run() method. Add one.');
}

function construct(target: Class): Record<string, unknown> | undefined {
  try {
    return new target(...Array(16).fill(INERT)) as Record<string, unknown>;
  } catch {
    // The constructor needs its real dependencies, so its initializers cannot be seen here.
    return undefined;
  }
}
