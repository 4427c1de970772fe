import { InMemoryServerEventBus, type ServerEvent } from '@modelcontextprotocol/server';
import { describe, expect, it } from 'vitest';
import { type Broadcast, shareBus } from '../../core/cluster/bus.js';

/** Two replicas on a broadcast that holds its messages until `deliver`. */
function replicas() {
  const listeners: ((message: string) => void)[] = [];
  const sent: string[] = [];
  const broadcast: Broadcast = {
    send: (message) => sent.push(message),
    onMessage: (fn) => listeners.push(fn),
  };
  const join = () => {
    const bus = shareBus(new InMemoryServerEventBus(), broadcast);
    const heard: ServerEvent[] = [];
    return { bus, heard, leave: bus.subscribe((event) => heard.push(event)) };
  };
  const deliver = () => {
    for (const message of sent.splice(0)) for (const listener of listeners) listener(message);
  };
  return { one: join(), other: join(), sent, deliver };
}

describe('a shared bus', () => {
  it.each<ServerEvent>([
    { kind: 'tools_list_changed' },
    { kind: 'prompts_list_changed' },
    { kind: 'resources_list_changed', params: { _meta: { trace: 't' } } },
    { kind: 'resource_updated', uri: 'notes://1' },
  ])('delivers $kind here at once, and once to each replica', (event) => {
    const { one, other, sent, deliver } = replicas();
    one.bus.publish(event);
    expect([one.heard, other.heard]).toEqual([[event], []]);
    deliver();
    expect([one.heard, other.heard, sent]).toEqual([[event], [event], []]);
  });

  it('drops what it does not understand', () => {
    const { one, sent, deliver } = replicas();
    sent.push(
      '{',
      'null',
      '{"from":"x","event":{"kind":"new"}}',
      '{"from":"x","event":{"kind":"resource_updated"}}',
    );
    deliver();
    expect(one.heard).toEqual([]);
  });

  it('lets a listener leave', () => {
    const { one, other, deliver } = replicas();
    other.leave();
    one.bus.publish({ kind: 'tools_list_changed' });
    deliver();
    expect(other.heard).toEqual([]);
  });
});
