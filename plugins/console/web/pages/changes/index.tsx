// The Changes page.
import type { VNode } from 'preact';
import { PageHeader } from '../../components/index.js';

export function ChangesPage(): VNode {
  return <PageHeader title="Changes" />;
}

/** The number beside the page's link. */
export function useChangesCount(): number | undefined {
  return undefined;
}
