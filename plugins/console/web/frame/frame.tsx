// What surrounds every page. It picks the page from the URL, and moves the title and the focus with it.
import { Compass } from 'lucide-preact';
import type { VNode } from 'preact';
import { useErrorBoundary, useLayoutEffect, useRef } from 'preact/hooks';
import { Empty, ErrorState, LinkButton, PageHeader, Toasts, visible } from '../components/index.js';
import { type Page, pagesFor } from '../pages/index.js';
import { href, navigate, useRoute } from '../router.js';
import { useSession } from '../session.js';
import { Sidebar } from './sidebar.js';

/** A page that throws leaves the others working. */
function Guarded({ page: { View, title } }: { page: Page }): VNode {
  const [error, retry] = useErrorBoundary(reportError);
  if (!error) return <View />;
  return (
    <>
      <PageHeader title={title} />
      <ErrorState error={error} onRetry={retry} />
    </>
  );
}

function Missing(): VNode {
  return (
    <>
      <PageHeader title="Not found" />
      <Empty title="The console has no such page" icon={Compass}>
        <LinkButton href={href('/')}>Go to the first page</LinkButton>
      </Empty>
    </>
  );
}

export function Frame(): VNode {
  const session = useSession();
  const { path } = useRoute();
  const pages = pagesFor(session);
  const page = pages.find((each) => each.path === path) ?? (session.can.read ? undefined : pages[0]);
  const main = useRef<HTMLElement>(null);
  const shown = useRef(page);
  const focusPage = () => (main.current?.querySelector('h1') ?? main.current)?.focus();

  useLayoutEffect(() => {
    if (page && page.path !== path) navigate(href(page.path), { replace: true });
    document.title = `${page?.title ?? 'Console'} · ${visible(session.hostName)}`;
    if (shown.current === page) return;
    shown.current = page;
    scrollTo(0, 0);
    focusPage();
  }, [page, path, session.hostName]);

  return (
    <div class="frame">
      <Sidebar pages={pages} current={page} onSkip={focusPage} />
      <main ref={main} class="page" tabIndex={-1}>
        {page ? <Guarded key={page.path} page={page} /> : <Missing />}
        {!session.can.read && (
          <p class="muted small">
            The other pages need the scope <code>console:read</code>, which you do not have.
          </p>
        )}
      </main>
      <Toasts />
    </div>
  );
}
