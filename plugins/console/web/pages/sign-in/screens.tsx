// What someone sees in place of the app: the sign-in, or why they cannot go on.
import { LogIn, Waypoints } from 'lucide-preact';
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Session, SignInWays } from '../../../api/session-types.js';
import { type ApiError, credentials, ROOT } from '../../api.js';
import { Button, Field, LinkButton, Notice, Text } from '../../components/index.js';
import { useRoute } from '../../router.js';
import { providerUrl, refresh, signInWith, signOut } from '../../session-state.js';

const REFUSED = 'That key or token is not accepted. It may be mistyped, expired or revoked.';

function Screen({ title, children }: { title: string; children: ComponentChildren }): VNode {
  useLayoutEffect(() => {
    document.title = title;
  }, [title]);
  return (
    <main class="sign-in">
      <div class="sign-in-card stack">
        <span class="brand-mark">
          <Waypoints aria-hidden />
        </span>
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

export function SignInScreen({ ways, notice }: { ways: SignInWays; notice?: string }): VNode {
  const { link, key, provider } = ways;
  return (
    <Screen title="Sign in to the console">
      {notice && (
        <Notice tone="warn" role="alert">
          <Text value={notice} />
        </Notice>
      )}
      {provider && <Provider {...provider} />}
      {provider && key && <p class="sign-in-or small muted">or</p>}
      {key && <KeyForm isOnlyWay={!provider} />}
      {link && (
        <p class="muted">
          Open the one-time link that the host printed. For a new one, run{' '}
          <code class="nowrap">flowforge-mcp console</code> with the host's config.
        </p>
      )}
    </Screen>
  );
}

function Provider({ host, baseUrl }: NonNullable<SignInWays['provider']>): VNode {
  // The link leads back to the page that the address names now.
  useRoute();
  const needsHttps = location.protocol === 'http:' && baseUrl.startsWith('https:');
  return (
    <>
      {needsHttps && (
        <Notice title="This page is on http">
          The session's cookie is Secure, so a browser keeps it only over https. Signing in takes you to{' '}
          {baseUrl}. If that does not open, correct http.publicUrl in the config.
        </Notice>
      )}
      <LinkButton variant="primary" icon={LogIn} href={providerUrl(baseUrl)}>
        Sign in at {host}
      </LinkButton>
    </>
  );
}

function KeyForm({ isOnlyWay }: { isOnlyWay: boolean }): VNode {
  const field = useRef<HTMLInputElement>(null);
  const [error, setError] = useState<string>();
  const [busy, setBusy] = useState(false);
  useLayoutEffect(() => void (isOnlyWay && field.current?.focus()), [isOnlyWay]);
  const submit = (event: Event) => {
    event.preventDefault();
    setError(undefined);
    setBusy(true);
    signInWith(field.current?.value ?? '').catch(({ status, message }: ApiError) => {
      setError(status === 401 ? REFUSED : message);
      setBusy(false);
      field.current?.select();
    });
  };
  return (
    <form class="stack" onSubmit={submit}>
      <Field
        label="API key or token"
        hint="It is kept only in this tab."
        error={error && <span role="alert">{error}</span>}
      >
        {(attributes) => <input ref={field} type="password" required autocomplete="off" {...attributes} />}
      </Field>
      <Button type="submit" variant={isOnlyWay ? 'primary' : undefined} busy={busy}>
        Sign in
      </Button>
    </form>
  );
}

export function NoRights({ session }: { session: Session }): VNode {
  return (
    <Screen title="You have no access to the console">
      <p class="muted">
        You are signed in as <Text value={session.name} />, but lack the scope <code>console:read</code>. Ask
        whoever runs this host for it.
      </p>
      {session.has.account && (
        <LinkButton variant="primary" href={`${ROOT}/account`}>
          Go to your account
        </LinkButton>
      )}
      <Button onClick={signOut}>Sign out</Button>
    </Screen>
  );
}

export function Unavailable({ error }: { error: ApiError }): VNode {
  const isRefused = error.status === 403;
  return (
    <Screen title={isRefused ? 'You have no access to this host' : 'The console is not available'}>
      <Notice tone="danger" role="alert">
        <Text value={error.message} />
      </Notice>
      <Button variant="primary" onClick={() => refresh()}>
        Try again
      </Button>
      {credentials.token ? (
        <Button onClick={signOut}>Sign out</Button>
      ) : (
        isRefused && <LinkButton href={`${ROOT}/sign-out`}>Sign out</LinkButton>
      )}
    </Screen>
  );
}
