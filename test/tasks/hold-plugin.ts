// Holds the tasks of jobs-plugin.ts until the file `go` is in their folder. The file `kill-PID` kills its host.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Call, Hook } from 'flowforge-mcp';

@Hook('beforeRun')
export class HoldJobs {
  run({ args, holdTask }: Call): void {
    const has = (file: string) => existsSync(join(String(args.folder), file));
    const isDoomed = () => has(`kill-${process.pid}`);
    if (isDoomed()) process.kill(process.pid, 'SIGKILL');
    if (!has('go'))
      holdTask({ message: `Held by ${process.pid}.`, ms: 600_000, until: () => has('go') || isDoomed() });
  }
}
