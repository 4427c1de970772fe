import type { App } from 'flowforge-mcp';

/** Shows a run's steps on a time axis. The page lies beside this file, and in the package beside the bundle. */
export const timeline: App = { html: new URL('./timeline.html', import.meta.url) };
