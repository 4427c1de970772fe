// Sends a request with its caller's own OAuth token, and has a token that the API refuses replaced.
import { type CallerTokens, type Context, refusalOf, type Secrets, ToolError } from 'flowforge-mcp';
import type { SendResult } from './send.js';

const RENEWED =
  'The API refused the token, which has now been replaced. The request was not sent again: call again.';

export interface CallerRequest {
  readonly origin: string;
  /** Only a read is sent again. */
  readonly isRead: boolean;
  readonly secrets: Secrets;
  /** What the result should say besides. */
  readonly notes: string[];
  /** `grant` names the sign-in that the token comes from. */
  send(token: string, grant: string | undefined): Promise<SendResult>;
}

export async function sendAsCaller(
  request: CallerRequest,
  tokens: CallerTokens,
  ctx: Context,
): Promise<SendResult> {
  const { secrets, send } = request;
  let grant: string | undefined;
  const onGrant = (id: string) => {
    grant = id;
  };
  const token = await tokens.get(ctx, { secrets, onGrant });
  const received = await send(token, grant);
  // A server that the API has redirected to never saw the token, so it has no say.
  const refused = received.url.origin === request.origin && refusalOf(token, received.response);
  if (!refused) return received;
  if (request.isRead) {
    received.response.discard();
    const renewed = await tokens.get(ctx, { secrets, onGrant, refused });
    return send(renewed, grant);
  }
  // Without `ctx` the client is asked nothing. Its answer would run the call, and so the write, again.
  const { callerId, tokenInfo } = ctx;
  const note = await tokens.get({ callerId, tokenInfo }, { secrets, refused }).then(
    () => RENEWED,
    (error) => {
      if (error instanceof ToolError) return error.message;
      received.response.discard();
      throw error;
    },
  );
  request.notes.push(note);
  return received;
}
