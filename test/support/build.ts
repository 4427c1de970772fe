import { execFileSync } from 'node:child_process';

/** Tests that start real processes run the compiled host. */
export default function build(): void {
  execFileSync('npm', ['run', '--silent', 'build'], { stdio: 'inherit' });
}
