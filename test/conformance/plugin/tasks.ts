import { setTimeout as sleep } from 'node:timers/promises';
import { type Context, Param, RpcError, ToolError, z } from 'flowforge-mcp';
import { Fixture } from './samples.js';

const NAME = z.object({ name: z.string() });

@Fixture('greet', 'Greets someone at once, and is never a task.')
export class Greet {
  @Param(z.string(), 'Who is greeted.')
  name!: string;

  run() {
    return `Hello, ${this.name}!`;
  }
}

@Fixture('slow_compute', 'Waits for some seconds, as a task if the client takes one.', { task: 'optional' })
export class SlowCompute {
  @Param(z.number().min(0), 'How many seconds to wait.')
  seconds!: number;

  @Param(z.string().default('job'), 'What the answer calls this wait.')
  label!: string;

  async run({ signal }: Context) {
    await sleep(this.seconds * 1000, undefined, { signal });
    return `${this.label} took ${this.seconds} s.`;
  }
}

@Fixture('failing_job', 'Runs only as a task, and ends with an error for the model.', { task: 'required' })
export class FailingJob {
  run() {
    throw new ToolError('This job always fails.');
  }
}

@Fixture('protocol_error_job', 'Breaks down with a JSON-RPC error, which fails its task.', {
  task: 'optional',
})
export class ProtocolErrorJob {
  run() {
    throw new RpcError(-32_603, 'This job always breaks down.');
  }
}

@Fixture('confirm_delete', 'Asks from within its task whether a file may go, which is then preserved.', {
  task: 'optional',
  annotations: { destructiveHint: true },
})
export class ConfirmDelete {
  @Param(z.string(), 'The file that the question names.')
  filename!: string;

  async run(ctx: Context) {
    return (await ctx.confirm(`Delete ${this.filename}?`)) ? 'Agreed.' : 'Declined.';
  }
}

@Fixture('multi_input', 'Puts two questions side by side, which can be answered one at a time.', {
  task: 'optional',
})
export class MultiInput {
  async run(ctx: Context) {
    const [named, isSure] = await Promise.all([
      ctx.elicit('What is your name?', NAME),
      ctx.confirm('Are you sure?'),
    ]);
    return `${named?.name} is ${isSure ? 'sure' : 'not sure'}.`;
  }
}

@Fixture('test_tool_with_task', 'Asks for a name first, and only then becomes a task.', {
  task: 'required',
  deferTask: true,
})
export class AskThenTask {
  async run(ctx: Context) {
    const named = await ctx.elicit('What is your name?', NAME, { key: 'user_name' });
    await ctx.startTask();
    return `Hello, ${named?.name}!`;
  }
}
