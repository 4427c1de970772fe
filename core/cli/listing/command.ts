import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { networkVariables } from '../../outbound/environment.js';
import { printable } from '../report/printable.js';
import { failure, messageOf } from './failure.js';
import { listTools } from './session.js';
import { isObject } from './subject.js';

const STDERR_KEPT = 1500;

export async function listToolsOf(
  [command, ...args]: readonly string[],
  timeoutMs: number,
): Promise<unknown[]> {
  if (!command) throw failure('No command follows "--"', 'Name one, as in: check -- node server.js');
  const env = { ...process.env, ...networkVariables() } as Record<string, string>;
  const transport = new StdioClientTransport({ command, args, env, stderr: 'pipe' });
  let stderr = '';
  const decoder = new TextDecoder();
  transport.stderr?.on('data', (chunk: Buffer) => {
    stderr = (stderr + decoder.decode(chunk, { stream: true })).slice(-STDERR_KEPT);
  });

  try {
    // Some 2025 servers ignore the probe, which must leave them time for the rest.
    return await listTools(transport, { timeoutMs, probeMs: timeoutMs / 3 });
  } catch (error) {
    // The arguments are not shown: they may hold a key.
    if (isObject(error) && typeof error.syscall === 'string' && error.syscall.startsWith('spawn')) {
      throw failure(
        `Cannot start "${command}" (${error.code})`,
        'Check that it is installed, executable and on the PATH.',
      );
    }
    throw failure(
      `Cannot list the tools of "${command}": ${messageOf(error)}`,
      `Run the command by itself, and check that it serves MCP on stdin and stdout.${quoted(stderr)}`,
    );
  }
}

function quoted(stderr: string): string {
  if (!stderr.trim()) return '';
  const lines = stderr.trim().split(/\r?\n/);
  return ['\nThe end of its stderr:', ...lines.map((line) => `  | ${printable(line)}`)].join('\n');
}
