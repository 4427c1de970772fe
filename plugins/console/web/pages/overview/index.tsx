// The Overview page.
import type { VNode } from 'preact';
import { PageHeader } from '../../components/index.js';

export function OverviewPage(): VNode {
  return <PageHeader title="Overview" />;
}
