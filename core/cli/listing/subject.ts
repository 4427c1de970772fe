import type { Subject } from '../../rules/index.js';

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Takes only the protocol's fields, so a server cannot claim a plugin whose rules are relaxed. */
export function toSubject(tool: unknown, index: number): Subject {
  const { name, title, description, inputSchema, outputSchema, annotations } = isObject(tool) ? tool : {};
  return {
    kind: 'tool',
    // No valid name looks like this, so tool-name reports it.
    name: typeof name === 'string' && name ? name : `(unnamed tool ${index + 1})`,
    ...(isObject(tool) && { listing: tool }),
    ...(typeof title === 'string' && { title }),
    ...(typeof description === 'string' && { description }),
    ...(isObject(inputSchema) && { inputSchema }),
    ...(isObject(outputSchema) && { outputSchema }),
    ...(isObject(annotations) && { annotations }),
  };
}
