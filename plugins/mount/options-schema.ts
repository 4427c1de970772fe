// Checks an entry of the config's `mcpServers`, and that its keys go together.
import type { z } from 'flowforge-mcp';
import { fields, type Options } from './options.js';
import { BY_LOOK, isAuthorization, isPersonal } from './personal.js';

export const optionsSchema: z.ZodType<Options> = fields.superRefine((options, ctx) => {
  const message = options.unusable ? undefined : (mistakeIn(options) ?? mistakeInPersonal(options));
  if (message) ctx.addIssue({ code: 'custom', message });
});

function mistakeIn({ command, url, type, headers, oauth, lazy }: Options): string | undefined {
  if (!command === !url) return 'Give either "command" or "url"';
  if (type && (type === 'stdio') !== Boolean(command))
    return `"type: ${type}" needs "${command ? 'url' : 'command'}"`;
  if (url && lazy) return '"lazy: true" goes with "command": a "url" has no process to start. Remove it';
  if (command && (oauth || Object.keys(headers).length > 0))
    return '"headers" and "oauth" go with "url". Give a command its secrets in "env"';
  if (
    (oauth?.clientSecret && !oauth.clientId) ||
    (oauth?.grant === 'client_credentials' && !oauth.clientSecret)
  )
    return 'Give both "oauth.clientId" and "oauth.clientSecret"';
  return undefined;
}

/** Why the entry's keys for callers' credentials cannot be used as they are, if so. */
function mistakeInPersonal(options: Options): string | undefined {
  const { headers, oauth } = options;
  const { perUser, exchange, audience, authorizationUrl, tokenUrl, grant, clientSecret } = oauth ?? {};
  if (perUser && exchange) return 'Give either "oauth.perUser" or "oauth.exchange"';
  if (audience && !exchange) return '"oauth.audience" goes with "oauth.exchange: true"';
  if (authorizationUrl && !(perUser && tokenUrl))
    return '"oauth.authorizationUrl" goes with "oauth.perUser: true" and "oauth.tokenUrl"';
  if (!isPersonal(options, BY_LOOK)) return undefined;
  if (options.perCaller === false)
    return 'Remove "perCaller: false": a connection that carries a caller\'s own credential or claim cannot be shared';
  if (options.lazy)
    return 'Remove "lazy: true": a command with a caller\'s own credential or claim already runs only while it is needed';
  if (!oauth) return undefined;
  if (Object.keys(headers).some(isAuthorization)) return 'Give either "oauth" or an Authorization header';
  if ((perUser || exchange) && grant === 'client_credentials')
    return `Give either "oauth.${perUser ? 'perUser' : 'exchange'}" or "oauth.grant: client_credentials"`;
  if (!perUser && !exchange && (!clientSecret || grant === 'authorization_code'))
    return 'Its callers would all act with the token of "login". Add "oauth.perUser: true", or remove "oauth"';
  return undefined;
}
