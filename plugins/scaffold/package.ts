// The files that `new --package` writes.
import { VERSION } from 'flowforge-mcp';
import { pluginFilesIn } from './plugin.js';
import { DEV_DEPENDENCIES, SCRIPTS, toolingFiles } from './tooling.js';
import type { Files } from './write.js';

export const PACKAGE_PREFIX = 'flowforge-plugin-';

export function packageFiles(name: string, hostSpec: string, hasApp = false): Files {
  const fullName = PACKAGE_PREFIX + name;
  return {
    'package.json': {
      name: fullName,
      version: '0.1.0',
      description: `The ${name} plugin for flowforge-mcp.`,
      keywords: ['flowforge-plugin', 'mcp'],
      type: 'module',
      exports: { '.': { types: './dist/index.d.ts', default: './dist/index.js' } },
      files: hasApp ? ['dist', 'apps'] : ['dist'],
      scripts: { ...SCRIPTS, build: 'tsc -p tsconfig.build.json', prepack: 'npm run build' },
      peerDependencies: { 'flowforge-mcp': `^${VERSION}` },
      // Otherwise npm would look for the host in the registry.
      peerDependenciesMeta: { 'flowforge-mcp': { optional: true } },
      devDependencies: { ...DEV_DEPENDENCIES, 'flowforge-mcp': hostSpec },
    },
    'README.md': `# ${fullName}

A plugin for flowforge-mcp. Install it beside the host, and add its name to \`plugins\` in the host's config:

\`\`\`ts
import { defineConfig } from 'flowforge-mcp';

export default defineConfig({ plugins: ['${fullName}'] });
\`\`\`
`,
    'flowforge.config.ts': `import { defineConfig } from 'flowforge-mcp';

// For check, list, call and serve while you work on the plugin. It is not published.
export default defineConfig({ plugins: ['./src'] });
`,
    ...toolingFiles('src', 'nodenext'),
    'tsconfig.build.json': {
      extends: './tsconfig.json',
      compilerOptions: {
        noEmit: false,
        rootDir: 'src',
        outDir: 'dist',
        declaration: true,
        sourceMap: true,
        inlineSources: true,
      },
      include: ['src'],
      exclude: ['**/*.test.ts'],
    },
    // tsc does not copy HTML, so the page is in apps/, which has the same relative path from src/ and dist/.
    ...pluginFilesIn('src', name, hasApp ? '../apps/greeting.html' : undefined),
  };
}
