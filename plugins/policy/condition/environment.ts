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

/** `matches` is to be renamed to this. The library's own uses RegExp, which may take exponential time. */
export const LINEAR_MATCHES = 'matchesRe2';

export function createEnvironment(matches: (text: string, pattern: string) => boolean): Environment {
  const environment = new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true })
    .registerVariable('args', MAP)
    .registerVariable('tool', { schema: FIELDS.tool })
    .registerVariable('caller', { schema: FIELDS.caller })
    .registerFunction(`string.${LINEAR_MATCHES}(string): bool`, matches)
    .registerFunction('matches(string, string): bool', matches);
  // A JSON number is a double and `1` is an int, so in plain CEL `args.n + 1` is an error.
  for (const [operator, apply] of Object.entries(ARITHMETIC)) {
    const handler = (a: number | bigint, b: number | bigint) => apply(Number(a), Number(b));
    environment.registerOperator(`double ${operator} int: double`, handler);
    environment.registerOperator(`int ${operator} double: double`, handler);
    if (operator === '%') environment.registerOperator('double % double: double', handler);
  }
  return environment;
}
