import { fileURLToPath } from 'node:url';
import { defineConfig } from 'flowforge-mcp';

export default defineConfig({
  plugins: [
    'flowforge-mcp/flowforge',
    { use: './plugins/notes', options: { folder: fileURLToPath(new URL('notes', import.meta.url)) } },
  ],
});
