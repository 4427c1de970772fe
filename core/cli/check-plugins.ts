import { toSubject } from '../catalog/item.js';
import type { Config } from '../config/schema.js';
import { createLog } from '../diagnostics/log.js';
import { notifierOn } from '../host/engine.js';
import { assemble } from '../loader/assemble.js';
import { rejection } from '../loader/launch.js';
import type { Verdict } from './check.js';

export async function checkPlugins(config: Config): Promise<Verdict> {
  const environment = { log: await createLog(config.log.level), notifier: notifierOn({ publish() {} }) };
  const { plugins, findings } = await assemble(config, environment);
  return {
    findings,
    tools: plugins
      .flatMap(({ items }) => items)
      .filter(({ kind }) => kind === 'tool')
      .map(toSubject),
    rejections: plugins
      .filter(({ failures }) => failures.length > 0)
      .map((plugin) => rejection(plugin, plugin.failures)),
  };
}
