// The CEL environment of a policy's `when`: its variables, and what it adds to the library.
import { Environment } from '@marcbachmann/cel-js';

export const HINTS = ['readOnlyHint', 'destructiveHint', 'idempotentHint', 'openWorldHint'] as const;

const MAP = 'map<string, dyn>';

interface Fields {
  readonly [field: string]: string | Fields;
}

/** The variables that have fixed fields, with their types. */
export const FIELDS = {
  tool: {
    name: 'string',
    plugin: 'string',
    annotations: { title: 'string', ...Object.fromEntries(HINTS.map((hint) => [hint, 'bool'])) },
  },
  caller: { name: 'string', scopes: 'list<string>', claims: MAP },
} as const satisfies Fields;

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
};

/** These replace the library's: its `matches` may take exponential time, and its `startsWith` knows no paths. */
export const OWN_METHODS = ['matches', 'startsWith'] as const;
/** The library lets no method be replaced, so a call of one is renamed with this. */
export const OWN_SUFFIX = '__own';

type OwnMethods = Record<(typeof OWN_METHODS)[number], (text: string, other: string) => boolean>;

export function createEnvironment(own: OwnMethods): Environment {
  const environment = new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true })
    .registerVariable('args', MAP)
    .registerVariable('tool', { schema: FIELDS.tool })
    .registerVariable('caller', { schema: FIELDS.caller })
    .registerFunction('matches(string, string): bool', own.matches);
  for (const name of OWN_METHODS)
    environment.registerFunction(`string.${name}${OWN_SUFFIX}(string): bool`, own[name]);
  // A JSON number is a double and `1` is an int, so in plain CEL `args.n + 1` is an error.
  for (const [operator, apply] of Object.entries(ARITHMETIC)) {
    const handler = (a: number | bigint, b: number | bigint) => apply(Number(a), Number(b));
    environment.registerOperator(`double ${operator} int: double`, handler);
    environment.registerOperator(`int ${operator} double: double`, handler);
    if (operator === '%') environment.registerOperator('double % double: double', handler);
  }
  return environment;
}
