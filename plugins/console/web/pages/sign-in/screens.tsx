// What someone sees in place of the app: the sign-in, or why they cannot go on.
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Session, SignInWays } from '../../../api/session-types.js';
import { type ApiError, credentials, ROOT } from '../../api.js';
import { providerUrl, refresh, signInWith, signOut } from '../../session-state.js';

const REFUSED = 'That key or token is not accepted. It may be mistyped, expired or revoked.';

function Screen({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <main class="sign-in">
      <h1>{title}</h1>
      {children}
    </main>
  );
}

export function SignInScreen({ ways, notice }: { ways: SignInWays; notice?: string }): JSX.Element {
  const { link, key, provider } = ways;
  return (
    <Screen title="Sign in to the console">
      {notice && <p role="alert">{notice}</p>}
      {provider && <a href={providerUrl(provider.baseUrl)}>Sign in with {provider.host}</a>}
      {key && <KeyForm />}
      {link && <p>Open the one-time link that the host printed, or run flowforge-mcp console.</p>}
    </Screen>
  );
}

function KeyForm(): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  const [error, setError] = useState<string>();
  useLayoutEffect(() => field.current?.focus(), []);
  const submit = (event: Event) => {
    event.preventDefault();
    signInWith(field.current?.value ?? '').catch(({ status, message }: ApiError) =>
      setError(status === 401 ? REFUSED : message),
    );
  };
  return (
    <form onSubmit={submit}>
      <label for="key">API key or token</label>
      <input ref={field} id="key" type="password" required autocomplete="off" />
      {error && <p role="alert">{error}</p>}
      <button type="submit">Sign in</button>
    </form>
  );
}

export function NoRights({ session }: { session: Session }): JSX.Element {
  return (
    <Screen title="You have no access to the console">
      <p>
        You are signed in as <bdi>{session.name}</bdi>, without the scope <code>console:read</code>.
      </p>
      {session.has.account && <a href={`${ROOT}/account`}>Go to your account</a>}
      <button type="button" onClick={signOut}>
        Sign out
      </button>
    </Screen>
  );
}

export function Unavailable({ error }: { error: ApiError }): JSX.Element {
  return (
    <Screen title="The console is not available">
      <p role="alert">{error.message}</p>
      <button type="button" onClick={() => refresh()}>
        Try again
      </button>
      {credentials.token && (
        <button type="button" onClick={signOut}>
          Sign out
        </button>
      )}
    </Screen>
  );
}
