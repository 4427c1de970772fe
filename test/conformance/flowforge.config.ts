import { defineConfig } from 'flowforge-mcp';

export default defineConfig({ name: 'conformance', plugins: ['./plugin'] });
