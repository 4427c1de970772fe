import type { ServerEventBus } from '@modelcontextprotocol/server';
import { Notifier, Roots } from '../authoring/host-services.js';
import type { Provider } from '../authoring/plugin.js';
import type { Kind } from '../model/entry.js';
import { ClientRoots } from '../protocol/roots.js';

/** The services that the host gives every plugin. */
export function hostServicesOn(
  bus: Pick<ServerEventBus, 'publish'>,
  roots: Roots = new ClientRoots(false),
): Provider[] {
  const notifier: Notifier = {
    resourceUpdated: (uri) => bus.publish({ kind: 'resource_updated', uri }),
    listChanged: (list) => bus.publish({ kind: `${list}_list_changed` }),
  };
  return [
    { token: Notifier, useValue: notifier },
    { token: Roots, useValue: roots },
  ];
}

/** Tells clients which lists have changed. A burst of publishes gets one notice for each list. */
export function announcerOn(bus: Pick<ServerEventBus, 'publish'>): (kinds: readonly Kind[]) => void {
  const pending = new Set<Kind>();
  const announce = () => {
    for (const kind of pending) bus.publish({ kind: `${kind}s_list_changed` });
    pending.clear();
  };
  return (kinds) => {
    if (pending.size === 0 && kinds.length > 0) queueMicrotask(announce);
    for (const kind of kinds) pending.add(kind);
  };
}
