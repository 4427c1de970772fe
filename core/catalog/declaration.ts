import { z } from 'zod';
import type { Class } from '../authoring/injection.js';
import type { Field, Role, Trace } from '../authoring/metadata.js';
import { wireName } from '../authoring/metadata.js';
import { explainIssues } from '../diagnostics/explain.js';
import { at } from '../diagnostics/location.js';
import { badPlugin, type StartupError } from '../diagnostics/startup-error.js';

// Plugins run without a type check, so a misspelt `scopes` would otherwise leave a tool open.
const described = {
  name: z.string(),
  title: z.string().optional(),
  description: z.string().optional(),
  scopes: z.array(z.string().regex(/^[!#-[\]-~]+$/, 'A scope has no spaces or quotes')).optional(),
};
const hint = z.boolean().optional();
const OPTIONS = {
  tool: z.strictObject({
    ...described,
    annotations: z
      .strictObject({
        title: z.string().optional(),
        readOnlyHint: hint,
        destructiveHint: hint,
        idempotentHint: hint,
        openWorldHint: hint,
      })
      .optional(),
    siblings: z.array(z.string()).optional(),
    output: z.unknown().optional(),
    timeoutMs: z
      .number()
      .positive()
      .max(2 ** 31 - 1)
      .optional(),
  }),
  prompt: z.strictObject(described),
  resource: z.strictObject({
    ...described,
    uri: z.string().regex(/^[a-z][a-z\d+.-]*:/i, "Start it with a scheme, as in 'notes://{name}'"),
    mimeType: z.string().optional(),
  }),
};

/** Stands in for any dependency, so that a class can be constructed without starting a service. */
const INERT: unknown = new Proxy(() => {}, {
  get: (_, key) => (key === Symbol.toPrimitive ? () => '' : key === 'then' ? undefined : INERT),
  apply: () => INERT,
});

export function mistakeIn(target: Class, trace: Trace, message: string): StartupError {
  return badPlugin('declaration-invalid', `${target.name}${at(trace)}: ${message}`);
}

/** Refuses the mistakes in a decorated class that would otherwise show only in a call. */
export function checkDeclaration(
  target: Class,
  role: Exclude<Role, { kind: 'service' }> & { trace: Trace },
  fields: readonly Field[],
): void {
  const { error } = OPTIONS[role.kind].safeParse(role.options);
  if (error) throw mistakeIn(target, role.trace, explainIssues(error, OPTIONS[role.kind]).join(' '));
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
