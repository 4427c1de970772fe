// The Access page.
import type { VNode } from 'preact';
import { PageHeader } from '../../components/index.js';

export function AccessPage(): VNode {
  return <PageHeader title="Access" />;
}
