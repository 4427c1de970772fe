// The base class of the plugin's handlers, and the scopes and annotations of tools that read or write.
import { inject, type ToolOptions } from 'flowforge-mcp';
import { FlowForgeApi } from './api/client.js';

/** The base of every tool, resource and prompt. */
export class ApiHandler {
  constructor(@inject(FlowForgeApi) protected readonly api: FlowForgeApi) {}
}

type Access = Pick<ToolOptions, 'annotations' | 'scopes'>;

export const READ_SCOPES: readonly string[] = ['flowforge:read'];

/** `openWorld`: it reaches beyond FlowForge. */
export function reads({ openWorld = false } = {}): Access {
  return { scopes: READ_SCOPES, annotations: { readOnlyHint: true, openWorldHint: openWorld } };
}

/**
 * `destructive`: it can overwrite, end or remove something. `idempotent`: a repeat changes nothing more.
 * `openWorld`: it reaches beyond FlowForge, or starts a run that may.
 */
export function writes({ destructive = false, idempotent = false, openWorld = false } = {}): Access {
  return {
    scopes: ['flowforge:write'],
    annotations: {
      readOnlyHint: false,
      destructiveHint: destructive,
      idempotentHint: idempotent,
      openWorldHint: openWorld,
    },
  };
}
