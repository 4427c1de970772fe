import { checkArguments } from './arguments.js';
import { audit } from './audit.js';
import { beforeCall, beforeRun } from './before-call.js';
import { consent } from './consent.js';
import { deadline } from './deadline.js';
import { delivery } from './delivery.js';
import { handler } from './handler.js';
import { middleware } from './middleware.js';
import { rateLimit } from './rate-limit.js';
import { refresh } from './refresh.js';
import { result } from './result.js';
import type { Stage } from './run.js';
import { scopes } from './scopes.js';
import { task, taskSupport } from './task.js';

/** What every call passes, in order, whatever its entry, era and transport. Any stage can end it. */
export const STAGES: readonly Stage[] = [
  audit,
  scopes,
  rateLimit,
  delivery,
  refresh,
  taskSupport,
  checkArguments,
  beforeCall,
  consent,
  task,
  beforeRun,
  deadline,
  middleware,
  handler,
  result,
];

/** What a subscription passes, if a plugin has a `beforeCall` hook. */
export const SUBSCRIPTION_STAGES: readonly Stage[] = [
  checkArguments,
  beforeCall,
  () => ({ type: 'result', result: {} }),
];
