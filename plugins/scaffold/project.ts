// The files that `init` writes.
import type { Manifest } from './manifest.js';
import { pluginFilesIn } from './plugin.js';
import { DEV_DEPENDENCIES, SCRIPTS, toolingFiles } from './tooling.js';
import type { Files } from './write.js';

export const SAMPLE_PLUGIN = 'hello';

export function projectManifest(name: string, hostSpec: string): Manifest {
  return {
    name,
    private: true,
    type: 'module',
    scripts: {
      start: 'flowforge-mcp serve --transport http',
      dev: 'flowforge-mcp serve --transport http --watch',
      ...SCRIPTS,
    },
    dependencies: { 'flowforge-mcp': hostSpec },
    devDependencies: DEV_DEPENDENCIES,
  };
}

export function projectFiles(name: string): Files {
  return {
    'flowforge.config.ts': `import { defineConfig } from 'flowforge-mcp';

export default defineConfig({
  name: '${name}',
  // Each folder or file in plugins/. Add installed packages by name, such as 'flowforge-mcp/flowforge'.
  plugins: ['./plugins/*'],
  // Keep secrets in .env beside this file, which git ignores, and read them from process.env.
});
`,
    // The host compiles a project's plugins, and takes imports with or without an extension.
    ...toolingFiles('plugins', 'preserve'),
    ...pluginFilesIn(`plugins/${SAMPLE_PLUGIN}`, SAMPLE_PLUGIN),
  };
}
