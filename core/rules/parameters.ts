// Collects a tool's parameters, each with its schemas and descriptions.
import type { JsonObject } from '../model/json.js';
import { withBranches, withItems } from '../schema/branches.js';
import type { Place, Visit } from '../schema/walk.js';

/** A parameter, or a field nested in one. */
export interface Parameter {
  readonly at: Place;
  /** Its own, or else that of a branch or `$ref` target. Empty when there is none. */
  readonly description: string;
  /** Its schema and that schema's branches and, for an array, those of its items. */
  readonly schemas: readonly JsonObject[];
  /** The descriptions of all of `schemas`, joined. */
  readonly text: string;
}

/** A shared description is read again for each parameter that refers to it, so only this much of it is. */
const LONGEST_SHARED = 8192;

export function parametersIn(visits: readonly Visit[], root: JsonObject): Parameter[] {
  return visits.flatMap(({ schema, role, at }) => {
    // A property whose schema is `false` is forbidden, so it is no parameter.
    if (role !== 'property' || !at || schema === false) return [];
    const own = withBranches(schema, root);
    const schemas = withItems(own, root);
    const descriptions = schemas.map((branch) => descriptionOf(branch, branch === schema));
    const description = descriptions.slice(0, own.length).find(Boolean) ?? '';
    return { at, description, schemas, text: descriptions.filter(Boolean).join('\n') };
  });
}

function descriptionOf({ description }: JsonObject, isOwn: boolean): string {
  if (typeof description !== 'string') return '';
  return (isOwn ? description : description.slice(0, LONGEST_SHARED)).trim();
}
