import type { Config } from '../../config/schema.js';
import type { Runtime } from '../../protocol/runtime.js';
import type { Workload } from '../../time/deadline.js';
import type { Intake } from '../intake.js';
import type { Access } from './access.js';
import type { Outboxes } from './outbox.js';

/** What the routes of both eras share. */
export interface Commons {
  readonly runtime: Runtime;
  readonly config: Config;
  /** Counts the requests that have no answer yet. */
  readonly work: Workload;
  readonly intake: Intake;
  readonly outboxes: Outboxes;
  readonly access: Access;
}
