import type { Secrets } from 'flowforge-mcp';
import type { Options } from './options.js';

/** Adds what an entry gives its server in confidence. A server may repeat any of it. */
export function addSecretsOf({ args, env, url = '', headers, oauth }: Options, secrets: Secrets): Secrets {
  return secrets
    .addNamed({ ...env, ...headers })
    .addArgs(args)
    .addUrl(url)
    .add(oauth?.clientSecret ?? '');
}
