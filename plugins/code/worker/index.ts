// The worker thread that runs scripts, one after another. It imports nothing of the host, so that it starts quickly.
import { parentPort, workerData } from 'node:worker_threads';
import type { Input, Output } from '../messages.js';
import { Interpreter } from './interpreter.js';

const send = (output: Output) => parentPort?.postMessage(output);
let interpreter: Interpreter | undefined;

parentPort?.on('message', async (input: Input) => {
  if ('code' in input) interpreter = await Interpreter.create(workerData, input, (log) => send({ log }));
  if (!interpreter) return;
  const step = interpreter.step(input);
  if (step.ending) interpreter = undefined;
  send(step);
});
send({ calls: [], bytes: 0 });
