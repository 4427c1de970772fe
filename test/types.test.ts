// What must compile against the public API, and what must not. One program does both, as making one takes seconds.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { typeErrors } from './support/compile.js';
import { pages, snippetsOf } from './support/pages.js';
import { project, ROOT } from './support/process.js';

const SOURCE = `import { Header, jsonSchema, Param, z } from 'flowforge-mcp';

export class Fitting {
  @Param(z.string()) text!: string;
  @Param(z.number().optional()) optional?: number;
  @Param(z.number().default(1)) withDefault!: number;
  @Param(z.enum(['a', 'b'])) wider!: string;
  @Param(z.string().transform(Number)) transformed!: number;
  @Param(jsonSchema<string[]>({ type: 'array' })) plain!: string[];
}

export class Unfitting {
  @Param(z.string()) text!: number; // refused
  @Param(z.number().optional()) optional!: number; // refused
  @Param(z.string().nullable()) nullable?: string; // refused
  @Param(z.enum(['a', 'b'])) narrower!: 'a'; // refused
  @Param(jsonSchema<string[]>({ type: 'array' })) plain!: number[]; // refused
  @Header('X-Count', z.number()) header!: string; // refused
}
`;

test("the docs' snippets compile, and a property whose type does not fit its schema does not", () => {
  const files = [...pages.flatMap(snippetsOf), ['fit.ts', SOURCE]];
  const folder = project({ 'package.json': '{"type":"module"}', ...Object.fromEntries(files) });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const refused = SOURCE.split('\n').flatMap((line, index) =>
    line.endsWith('// refused')
      ? expect.stringMatching(`/fit.ts:${index + 1} .*type does not fit its schema`)
      : [],
  );
  expect(files.length).toBeGreaterThan(10);
  expect(typeErrors(files.map(([name]) => join(folder, name)))).toEqual(refused);
}, 180_000);
