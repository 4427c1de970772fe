// Tells the hooks that have spent something on a call, such as an approval, if that call has then done nothing.
import { awaitsAnswer, type Outcome } from '../model/outcome.js';
import type { Run } from './run.js';

/** Never rejects. From here on, the handler cannot begin. */
export async function reportIfNotRun(run: Run, outcome: Outcome): Promise<void> {
  const { attempts, isMarkedNotRun, notRunListeners = [], earlier } = run;
  const hasFailed =
    outcome.type === 'failure'
      ? !outcome.details.hold
      : !awaitsAnswer(outcome) && outcome.type === 'result' && outcome.result.isError === true;
  // Middleware may have tried more than once, and a suspended handler began in an earlier round.
  const mayHaveRun = attempts > Number(isMarkedNotRun) || earlier?.history.isSuspended;
  if (!hasFailed || mayHaveRun) return;
  run.isReportedNotRun = true;
  for (const listener of notRunListeners)
    try {
      await listener();
    } catch (err) {
      run.log.error({ err }, 'an onNotRun listener failed');
    }
}
