// Opens an address in the user's browser.
import { spawn } from 'node:child_process';

// None of these passes the address through a shell.
const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

/** With the program that `BROWSER` names, or the system's. A failure is ignored, so print the address too. */
export function openBrowser(address: string): void {
  if (!/^https?:\/\//.test(address)) return;
  const { BROWSER } = process.env;
  const [command = 'xdg-open', ...args] = BROWSER ? [BROWSER] : (OPENERS[process.platform] ?? []);
  spawn(command, [...args, address], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}
