// The plugin's options. The URL and the credentials fall back to `FLOWFORGE_*` variables.
import { z } from 'flowforge-mcp';

export interface Options {
  /** The server's address, without a final slash or `/api/v1`. */
  readonly apiUrl: string;
  /** This and `userToken` may be `${user:NAME}`, for each caller's own. */
  readonly apiKey?: string;
  /** A user's JWT. Only the notification tools send it. */
  readonly userToken?: string;
  /** The request header in which each caller brings its own key. Turns `apiKey` and a shared `userToken` off. */
  readonly apiKeyHeader?: string;
  /** The deadline of one request to FlowForge, its retries included. */
  readonly timeoutMs: number;
}

export const DEFAULT_URL = 'http://localhost:8000';

export const options: z.ZodType<Options> = z.strictObject({
  apiUrl: textOr('FLOWFORGE_API_URL', 'FLOWFORGE_SERVER_URL')
    .transform((url) => url ?? DEFAULT_URL)
    .refine(
      isServerUrl,
      'Expected an http or https URL without a user name, password or query, here or in FLOWFORGE_API_URL.',
    )
    .transform((url) => url.replace(/\/*(\/api\/v1)?\/*$/, '')),
  apiKey: textOr('FLOWFORGE_API_KEY'),
  userToken: textOr('FLOWFORGE_USER_TOKEN'),
  // An empty name is refused: reading it as unset would give every caller the host's key.
  apiKeyHeader: z
    .string()
    .regex(/^[\w-]+$/, "Expected a header name, such as 'X-FlowForge-API-Key'.")
    .optional(),
  // Two requests in a row fit in the host's default limit for a call.
  timeoutMs: z.int().min(1).max(600_000).default(25_000),
});

/** The option, else the first of the variables that is not blank. */
function textOr(...variables: string[]) {
  return z
    .string()
    .optional()
    .transform((given) =>
      [given, ...variables.map((name) => process.env[name])].map((text) => text?.trim()).find(Boolean),
    );
}

function isServerUrl(text: string): boolean {
  if (!/^https?:\/\/[^?#]+$/i.test(text) || !URL.canParse(text)) return false;
  const { username, password } = new URL(text);
  return !username && !password;
}
