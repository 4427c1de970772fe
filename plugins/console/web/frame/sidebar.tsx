// The host's name, the links to the pages, and who is signed in.
import { CircleUser, LogOut, Moon, Sun, Waypoints } from 'lucide-preact';
import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import { ROOT } from '../api.js';
import { Button, LinkButton, Text } from '../components/index.js';
import type { Page } from '../pages/index.js';
import { href, hrefWith } from '../router.js';
import { signOut, useSession } from '../session.js';
import { useSignal } from '../signal.js';
import { switchTheme, theme } from '../theme.js';

function NavLink({ page, isCurrent }: { page: Page; isCurrent: boolean }): VNode {
  const { path, title, icon: Icon, useCount = () => undefined } = page;
  const count = useCount();
  const id = useId();
  // The count describes the link, so that the link's name stays the page's.
  return (
    <a
      class="nav-link"
      href={href(path)}
      aria-current={isCurrent ? 'page' : undefined}
      aria-describedby={count ? id : undefined}
    >
      <Icon aria-hidden />
      {title}
      {count ? (
        <span id={id} class="nav-count" aria-hidden>
          {count > 99 ? '99+' : count}
        </span>
      ) : null}
    </a>
  );
}

export function Sidebar({
  pages,
  current,
  onSkip,
}: {
  pages: readonly Page[];
  current?: Page;
  onSkip(): void;
}): VNode {
  const { hostName, name, has } = useSession();
  const isDark = useSignal(theme) === 'dark';
  return (
    <header class="sidebar">
      {/* The fragment names the page, so it cannot name the place to skip to. */}
      <a
        class="button skip-link"
        href={hrefWith({})}
        onClick={(event) => {
          event.preventDefault();
          onSkip();
        }}
      >
        Skip to content
      </a>
      <div class="brand">
        <span class="brand-mark">
          <Waypoints aria-hidden />
        </span>
        <Text value={hostName} truncate />
      </div>
      <nav aria-label="Pages">
        {pages.map((page) => (
          <NavLink key={page.path} page={page} isCurrent={page === current} />
        ))}
      </nav>
      <div class="person">
        <div class="person-name">
          <Text value={name} truncate />
        </div>
        <Button
          variant="ghost"
          icon={isDark ? Sun : Moon}
          label={isDark ? 'Use the light theme' : 'Use the dark theme'}
          onClick={switchTheme}
        />
        {has.account && (
          <LinkButton variant="ghost" icon={CircleUser} label="Account" href={`${ROOT}/account`} />
        )}
        <Button variant="ghost" icon={LogOut} label="Sign out" onClick={() => signOut()} />
      </div>
    </header>
  );
}
