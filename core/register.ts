// For `node --import flowforge-mcp/register`: runs TypeScript plugins and their tests with no build step.
import { registerHooks } from './loader/import.js';

registerHooks();
