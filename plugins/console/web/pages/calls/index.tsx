// The Calls page.
import type { VNode } from 'preact';
import { PageHeader } from '../../components/index.js';

export function CallsPage(): VNode {
  return <PageHeader title="Calls" />;
}
