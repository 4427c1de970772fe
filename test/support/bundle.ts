import { execFileSync } from 'node:child_process';

/** Tests that start real processes run dist/. This writes only its JavaScript, which takes about a second. */
export default function bundle(): void {
  execFileSync(process.execPath, ['bundle.js'], { stdio: 'inherit' });
}
