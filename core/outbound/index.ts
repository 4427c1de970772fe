// The HTTP and OAuth client, as plugins import it from `flowforge-mcp`.

export { moveLogin } from './basic-auth.js';
export { openBrowser } from './browser.js';
export { type Download, DownloadBudget, isSafeToParse } from './budget.js';
export { CookieJar } from './cookies.js';
export { networkVariables } from './environment.js';
export { NetworkError } from './network-error.js';
export { AccessTokens } from './oauth/access-tokens.js';
export { type Challenge, challengeIn, refusalOf } from './oauth/challenge.js';
export {
  checkTrust,
  type Discovered,
  discoverAuthorization,
  discoverIssuer,
  type Trust,
} from './oauth/discovery.js';
export { endsGrant } from './oauth/refusals.js';
export {
  finishSignIn,
  type PendingSignIn,
  registerClient,
  type SavedSignIn,
  startSignIn,
} from './oauth/sign-in.js';
export {
  type AuthorizationServer,
  type OAuthClient,
  OAuthError,
  refreshTokens,
  requestTokens,
  revokeTokens,
  type Tokens,
} from './oauth/tokens.js';
export { Reachability } from './reachability.js';
export { isSameServer, sendWithinOrigin } from './redirects.js';
export { type HttpRequest, sendRequest } from './request.js';
export type { HttpResponse } from './response.js';
export { decodeText } from './text.js';
