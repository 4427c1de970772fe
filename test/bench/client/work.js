import { answerOf, STATUSES, toolsOf } from '../tools.js';
import { wrongAnswer } from './client.js';

const CALLED_TOOLS = 60;

/** For each method, a maker of the function that sends one request and checks its answer. */
export const WORK = {
  'tools/call'(count) {
    // The same number of tools is called in every catalog, from all over it, so that only its size varies.
    const step = Math.ceil(count / CALLED_TOOLS);
    const called = toolsOf(count).filter((_, index) => index % step === 0);
    let calls = 0;
    return async (client) => {
      const call = calls++;
      const { name } = called[call % called.length];
      const args = { customer_id: `cus_${call}`, status: STATUSES[call % 3], limit: 1 + (call % 100) };
      const result = await client.request('tools/call', { name, arguments: args });
      if (result.isError || result.content?.[0]?.text !== answerOf(name, args)) throw wrongAnswer(result);
    };
  },

  'tools/list'(count) {
    const descriptions = new Map(toolsOf(count).map(({ name, description }) => [name, description]));
    const isRight = ({ name, description, inputSchema }) =>
      descriptions.get(name) === description && inputSchema.properties.status.enum.length === STATUSES.length;
    return async (client) => {
      const { tools } = await client.request('tools/list');
      const right = new Set(tools.filter(isRight).map(({ name }) => name));
      if (tools.length !== count || right.size !== count) throw wrongAnswer(tools);
    };
  },
};
