// The TypeScript, Vitest and git set-up that `init` and `new --package` share.
import type { Files } from './write.js';

export const DEV_DEPENDENCIES: Readonly<Record<string, string>> = {
  '@types/node': '^20.19.0',
  typescript: '^5.9.0',
  vitest: '^4.1.0',
};

export const SCRIPTS: Readonly<Record<string, string>> = {
  check: 'flowforge-mcp check --strict',
  typecheck: 'tsc',
  test: 'vitest run',
};

/** `source` is the folder that holds the code. */
export function toolingFiles(source: string, module: 'preserve' | 'nodenext'): Files {
  return {
    'tsconfig.json': {
      compilerOptions: {
        target: 'es2023',
        module,
        types: ['node'],
        strict: true,
        experimentalDecorators: true,
        emitDecoratorMetadata: true,
        isolatedModules: true,
        skipLibCheck: true,
        noEmit: true,
      },
      include: [source, 'flowforge.config.ts'],
    },
    'vitest.config.ts': `import { defineConfig } from 'vitest/config';

export default defineConfig({
  oxc: { decorator: { legacy: true, emitDecoratorMetadata: true } },
  test: { include: ['{${source},test}/**/*.test.ts'] },
});
`,
    '.gitignore': 'node_modules/\ndist/\n.env\n*.bak\n',
  };
}
