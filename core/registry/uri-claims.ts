// Decides which plugin a resource URI belongs to, so that one server cannot answer for another's URIs.
import { type Entry, keyOf } from '../model/entry.js';
import { normalizeUri } from '../schema/uri.js';
import { UriTemplate } from '../schema/uri-template.js';

/** Stands for a variable when a template is turned into an example URI. */
const SAMPLE = 'zq';

/** The URIs that belong to one plugin, whether or not it serves them now. */
export class UriClaims {
  private readonly uris = new Set<string>();
  private readonly templates: { key: string; start: string; template: UriTemplate }[] = [];

  /** `keys` are URIs and URI templates, as they are listed. */
  constructor(
    readonly plugin: string,
    readonly isForeign: boolean,
    readonly keys: readonly string[],
  ) {
    for (const key of new Set(keys)) {
      const template = templateOf(key);
      // Comparing the literal prefix first keeps a lookup cheap among many templates.
      if (template)
        this.templates.push({ key, template, start: /^[\w:/.~-]*/.exec(key.toLowerCase())?.[0] ?? '' });
      else this.uris.add(normalizeUri(key));
    }
  }

  /** Its own URI or template that matches this URI, if any does. */
  claimOn(uri: string): string | undefined {
    const normal = normalizeUri(uri);
    if (this.uris.has(normal)) return normal;
    const lower = normal.toLowerCase();
    return this.templates.find(({ start, template }) => lower.startsWith(start) && template.match(uri))?.key;
  }

  /** The same for a resource. A template counts as claimed if an example URI made from it is. */
  claimOnResource(resource: Entry): string | undefined {
    const key = keyOf(resource);
    if (!resource.template) return this.claimOn(key);
    return this.templates.find((one) => one.key === key)?.key ?? this.claimOn(sampleOf(key));
  }
}

/** Groups the claims by precedence: the operator's own plugins together, then each server in the config's order. */
export function byPrecedence(claims: readonly UriClaims[]): UriClaims[][] {
  const servers = claims.filter(({ isForeign }) => isForeign);
  return [claims.filter(({ isForeign }) => !isForeign), ...servers.map((server) => [server])];
}

function templateOf(key: string): UriTemplate | undefined {
  if (!key.includes('{')) return undefined;
  try {
    // Servers write `{path*}` for a value with slashes.
    return new UriTemplate(key.replace(/\{(\w+)\*\}/g, '{+$1}'));
  } catch {
    // A lock file may hold any key.
    return undefined;
  }
}

function sampleOf(template: string): string {
  return template.replace(/\{([+#/.;?&]?)([^,*:}]*)([^}]*)\}/g, (_, operator: string, name, rest: string) => {
    if (/[;?&]/.test(operator)) return `${operator}${name}=${SAMPLE}`;
    return (
      operator.replace('+', '') + (operator === '+' || rest.includes('*') ? `${SAMPLE}/${SAMPLE}` : SAMPLE)
    );
  });
}
