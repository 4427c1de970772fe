// Tells a form which of its fields are secrets by their names alone, as the audit trail judges them.
import { isSecretName, type Listing, walkSchema } from 'flowforge-mcp';

/** The names of the schema's properties, at any depth, that read as a secret's. */
export function secretNamesIn(schema: Listing['inputSchema'] = {}): string[] {
  const names = new Set(walkSchema(schema).flatMap(({ at }) => at?.name ?? []));
  return [...names].filter((name) => isSecretName(name));
}
