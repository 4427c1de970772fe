// Signs in and out, and follows the session as the host sees it.
import type { Session, SignInWays } from '../api/session-types.js';
import { ApiError, credentials, keepToken, post, ROOT, request } from './api.js';
import { navigate } from './router.js';
import { createSignal, type Signal } from './signal.js';

export type State =
  | { readonly is: 'loading' }
  | { readonly is: 'signed-in'; readonly session: Session }
  | { readonly is: 'signed-out'; readonly ways: SignInWays; readonly notice?: string }
  | { readonly is: 'failed'; readonly error: ApiError };

/** The host returns to no path of over 1,024 characters. */
const MAX_RETURN = 1000;
const RECHECK_MS = 5000;
const NO_COOKIE =
  'You signed in, but this browser did not keep the session. Allow cookies for this site, and open it at its public address.';

export const sessionState: Signal<State> = createSignal<State>({ is: 'loading' });
/** Counts the checks, so that a slow answer cannot undo a later one. */
let checks = 0;

/** Follows a one-time link or a return from the identity provider, and finds out who is signed in. */
export function startSession(): void {
  const to = new URLSearchParams(location.search).get('to');
  if (to !== null) history.replaceState(null, '', location.pathname);
  if (to) navigate(`#${to}`, { replace: true });
  if (!followLink()) void refresh(to === null ? undefined : NO_COOKIE);
  // A link that is pasted into an open tab loads no page.
  addEventListener('hashchange', followLink);
  const recheck = () => {
    if (sessionState.get().is === 'signed-in') void refresh('Your session has ended. Sign in again.');
  };
  // After a 403, the user may have lost a scope or been blocked.
  credentials.onRefusal = recheck;
  // A reload may give them a scope, or the host its first policy for approvals.
  setInterval(() => document.hidden || recheck(), RECHECK_MS);
}

/** Asks the host who is signed in. `notice` is shown if nobody is. */
export async function refresh(notice?: string): Promise<void> {
  const check = ++checks;
  const next = await load().catch((error: ApiError): State => {
    if (error.signIn) return { is: 'signed-out', ways: error.signIn, notice };
    const state = sessionState.get();
    return state.is === 'signed-in' && error.status !== 403 ? state : { is: 'failed', error };
  });
  if (check === checks) show(next);
}

/** Rejects with an `ApiError` if the host does not accept the key or token. */
export async function signInWith(pasted: string): Promise<void> {
  const token = pasted.trim().replace(/^bearer +/i, '');
  if (!/^[ -~]+$/.test(token)) throw new ApiError(401, 'No header can hold this text.');
  const next = await load(token);
  checks++;
  keepToken(token);
  show(next);
}

export async function signOut(): Promise<void> {
  const state = sessionState.get();
  const session = state.is === 'signed-in' ? state.session : undefined;
  if (session?.signedInWith === 'link') await post('session/end').catch(() => {});
  if (session?.csrf) {
    const body = new URLSearchParams({ csrf: session.csrf });
    await fetch(`${ROOT}/sign-out`, { method: 'POST', body, redirect: 'manual' }).catch(() => {});
  }
  keepToken(undefined);
  show({ is: 'loading' });
  await refresh();
}

/** Where to sign in through the identity provider. A fragment would not survive the trip, so it goes as `?to=`. */
export function providerUrl(baseUrl: string): string {
  const back = `/console?${new URLSearchParams({ to: location.hash.slice(1) })}`;
  return `${baseUrl}/sign-in?${new URLSearchParams({ next: back.length > MAX_RETURN ? '/console?to=' : back })}`;
}

async function load(token?: string): Promise<State> {
  const answer = await (await request('session', { token, query: { optional: true } })).json();
  if (answer.signIn) throw new ApiError(401, answer.error, answer.signIn);
  return { is: 'signed-in', session: answer };
}

function show(next: State): void {
  if (next.is === 'signed-out') keepToken(undefined);
  credentials.csrf = next.is === 'signed-in' ? next.session.csrf : undefined;
  // The same session again must not redraw the pages, which might repeat the request that was refused.
  if (next.is === 'signed-in' && JSON.stringify(next) === JSON.stringify(sessionState.get())) return;
  sessionState.set(next);
}

/** Takes a one-time link's token out of the address bar, and trades it for a session. False if there is none. */
function followLink(): boolean {
  const token = /^#token=([\w-]*)/.exec(location.hash)?.[1];
  if (token === undefined) return false;
  history.replaceState(null, '', location.pathname);
  void request('session', { token, body: {} })
    .then(async (response) => keepToken((await response.json()).token))
    .then(
      () => refresh(),
      (error: ApiError) => refresh(error.message),
    );
  return true;
}
