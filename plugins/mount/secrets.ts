import type { Secrets } from 'flowforge-mcp';
import type { Options } from './options.js';

/** Registers an entry's credentials for masking, since a server may echo them. */
export function addSecretsOf(
  { command = '', args, env, url = '', headers, oauth }: Options,
  secrets: Secrets,
): Secrets {
  // A whole command line in `command` is a common mistake, and its error quotes it.
  return secrets
    .addArgs(command.split(/\s+/))
    .addNamed({ ...env, ...headers })
    .addArgs(args)
    .addUrl(url)
    .add(oauth?.clientSecret ?? '');
}
