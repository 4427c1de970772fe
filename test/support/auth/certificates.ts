import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const HOST = '-CA middle.crt -CAkey middle.key -addext subjectAltName=IP:127.0.0.1,DNS:localhost';

/**
 * A temporary folder with `NAME.crt` and `NAME.key` for `root`, `middle` (signed by the root), and the
 * loopback host `ec` (signed by the middle). `ec-chain.crt` has the middle one too.
 */
export class Certificates {
  readonly dir = mkdtempSync(join(tmpdir(), 'flowforge tls '));

  constructor() {
    const ec = '-newkey ec -pkeyopt ec_paramgen_curve:P-256';
    this.issue('root', `${ec} -addext basicConstraints=critical,CA:TRUE`);
    this.issue('middle', `${ec} -CA root.crt -CAkey root.key -addext basicConstraints=critical,CA:TRUE`);
    this.issue('ec', `${ec} ${HOST}`);
    this.write('ec-chain.crt', this.text('ec.crt') + this.text('middle.crt'));
  }

  /** Adds the loopback host `rsa`, whose key is slow to make. */
  withRsa(): this {
    this.issue('rsa', `-newkey rsa:2048 ${HOST}`);
    return this;
  }

  issue(name: string, options: string): void {
    this.openssl(
      `req -x509 -nodes -days 2 -subj /CN=${name} -keyout ${name}.key -out ${name}.crt ${options}`,
    );
  }

  openssl(command: string): Buffer {
    return execFileSync('openssl', command.split(' '), { cwd: this.dir, stdio: 'pipe' });
  }

  path(name: string): string {
    return join(this.dir, name);
  }

  text(name: string): string {
    return readFileSync(this.path(name), 'utf8');
  }

  /** Gives the new file's path. */
  write(name: string, content: string | Buffer): string {
    writeFileSync(this.path(name), content);
    return this.path(name);
  }

  remove(): void {
    rmSync(this.dir, { recursive: true });
  }
}
