// Who is signed in. Until someone is, the sign-in screen stands in for the app.
import { type ComponentChildren, createContext, type VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { Session } from '../api/session-types.js';
import { NoRights, SignInScreen, Unavailable } from './pages/sign-in/screens.js';
import { sessionState } from './session-state.js';
import { useSignal } from './signal.js';

export { signOut } from './session-state.js';

const Current = createContext<Session | undefined>(undefined);

export function SessionProvider({ children }: { children: ComponentChildren }): VNode | null {
  const state = useSignal(sessionState);
  if (state.is === 'loading') return null;
  if (state.is === 'failed') return <Unavailable error={state.error} />;
  if (state.is === 'signed-out') return <SignInScreen ways={state.ways} notice={state.notice} />;
  const { session } = state;
  if (!session.can.read && !session.has.approvals) return <NoRights session={session} />;
  return <Current.Provider value={session}>{children}</Current.Provider>;
}

export function useSession(): Session {
  return useContext(Current) as Session;
}
