// Compares the `resource` of a client's requests, which may spell one endpoint in several ways.
import type { Site } from 'flowforge-mcp';

/** One spelling for the MCP and HTTP+SSE endpoints, and one for each profile. Any other URL stays as it is. */
export function canonicalResource(site: Site, url: string): string {
  const profile = site.profileAt(url);
  if (profile !== undefined) return `${site.endpointUrl.replace(/\/$/, '')}/${profile}`;
  return site.isEndpoint(url) ? site.endpointUrl : url;
}
