// Whether a tool is meant for a model, or only for an App.
import type { Listing } from './entry.js';

/** A client keeps a tool that is only for an App from its model, so nothing else may name it to the model. */
export function isForModels({ _meta }: Listing): boolean {
  const visibility = (_meta as { ui?: { visibility?: unknown } } | undefined)?.ui?.visibility;
  return !Array.isArray(visibility) || visibility.includes('model');
}
