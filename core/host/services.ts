// Implements the services that all plugins share: `Notifier`, over the event bus, and `Roots`.
import type { ServerEventBus } from '@modelcontextprotocol/server';
import { Catalog } from '../authoring/catalog.js';
import { HostControl } from '../authoring/host-control.js';
import { Notifier, Roots, Site } from '../authoring/host-services.js';
import type { Provider } from '../authoring/plugin.js';
import { catalog } from '../pipeline/catalog.js';
import { ClientRoots } from '../protocol/roots.js';

/** The services that the host gives every plugin. */
export function hostServices(
  bus: Pick<ServerEventBus, 'publish'>,
  site: Site,
  control: HostControl,
  roots: Roots = new ClientRoots(false),
): Provider[] {
  const notifier: Notifier = {
    resourceUpdated: (uri) => bus.publish({ kind: 'resource_updated', uri }),
    listChanged: (list) => bus.publish({ kind: `${list}_list_changed` }),
  };
  return [
    { token: Catalog, useValue: catalog },
    { token: HostControl, useValue: control },
    { token: Notifier, useValue: notifier },
    { token: Roots, useValue: roots },
    { token: Site, useValue: site },
  ];
}
