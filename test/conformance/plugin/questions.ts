import { type Context, jsonSchema, Param, z } from 'flowforge-mcp';
import { Fixture } from './samples.js';

const NAME = z.object({ name: z.string() });

const askName = (ctx: Context) => ctx.elicit('What is your name?', NAME, { key: 'user_name' });

async function askModel(ctx: Context, text: string, key?: string): Promise<string> {
  const { content } = await ctx.sample(
    { messages: [{ role: 'user', content: { type: 'text', text } }], maxTokens: 100 },
    { key },
  );
  return content.type === 'text' ? content.text : `(${content.type})`;
}

const completed = (answer: unknown) =>
  `Elicitation completed: action=${answer ? 'accept' : 'decline'}, content=${JSON.stringify(answer ?? {})}`;

@Fixture('test_sampling', "Passes a prompt to the client's model and returns what it says.")
export class Sampling {
  @Param(z.string(), 'What to ask the model.')
  prompt!: string;

  async run(ctx: Context) {
    return `LLM response: ${await askModel(ctx, this.prompt)}`;
  }
}

@Fixture('test_elicitation', 'Shows a message and collects a username and an email address.')
export class Elicitation {
  @Param(z.string(), 'What to show the user.')
  message!: string;

  async run(ctx: Context) {
    const form = z.object({
      username: z.string().describe("User's response"),
      email: z.string().describe("User's email address"),
    });
    return `User response: ${JSON.stringify((await ctx.elicit(this.message, form)) ?? 'declined')}`;
  }
}

@Fixture('test_elicitation_sep1034_defaults', 'Presents a form whose fields are all filled in beforehand.')
export class Defaults {
  async run(ctx: Context) {
    const form = z.object({
      name: z.string().default('John Doe'),
      age: z.int().default(30),
      score: z.number().default(95.5),
      status: z.enum(['active', 'inactive', 'pending']).default('active'),
      verified: z.boolean().default(true),
    });
    return completed(await ctx.elicit('Check these details.', form));
  }
}

@Fixture('test_elicitation_sep1330_enums', 'Offers each of the five ways to write a choice among options.')
export class Enums {
  async run(ctx: Context) {
    const plain = { type: 'string', enum: ['option1', 'option2', 'option3'] };
    const titled = ['First', 'Second', 'Third'].map((title, index) => ({
      const: `value${index + 1}`,
      title,
    }));
    const properties = {
      untitledSingle: plain,
      titledSingle: { type: 'string', oneOf: titled },
      legacyEnum: { type: 'string', enum: ['opt1', 'opt2', 'opt3'], enumNames: ['One', 'Two', 'Three'] },
      untitledMulti: { type: 'array', items: plain },
      titledMulti: { type: 'array', items: { anyOf: titled } },
    };
    return completed(await ctx.elicit('Choose.', jsonSchema({ type: 'object', properties })));
  }
}

@Fixture('test_input_required_result_elicitation', 'Asks the user for a name, then greets them by it.')
export class Greeting {
  async run(ctx: Context) {
    return `Hello, ${(await askName(ctx))?.name ?? 'stranger'}!`;
  }
}

@Fixture('test_streaming_elicitation', 'Shows that a question travels in the result, never on the stream.')
export class StreamedGreeting extends Greeting {}

@Fixture('test_input_required_result_sampling', "Has the client's model name the capital of France.")
export class Capital {
  run(ctx: Context) {
    return askModel(ctx, 'What is the capital of France?', 'capital_question');
  }
}

@Fixture('test_missing_capability', 'Needs sampling, so a client that has not declared that is refused.')
export class NeedsSampling extends Capital {}

@Fixture('test_input_required_result_list_roots', 'Names the folders that are open in the client.')
export class Roots {
  run(ctx: Context) {
    return ctx.roots({ key: 'client_roots' });
  }
}

@Fixture(
  'test_input_required_result_request_state',
  'Wants a confirmation, which counts only with its state.',
)
export class State {
  async run(ctx: Context) {
    const answer = await ctx.elicit('Please confirm', z.object({ ok: z.boolean() }), { key: 'confirm' });
    return `state-ok: ${answer?.ok}`;
  }
}

@Fixture(
  'test_input_required_result_tampered_state',
  'Hands out a signed value, and refuses an altered copy.',
)
export class SignedState extends State {}

@Fixture(
  'test_input_required_result_multiple_inputs',
  'Puts three different questions together in one round.',
)
export class Together {
  run(ctx: Context) {
    return Promise.all([
      askName(ctx),
      askModel(ctx, 'Generate a greeting', 'greeting'),
      ctx.roots({ key: 'client_roots' }),
    ]);
  }
}

@Fixture('test_input_required_result_multi_round', 'Takes two steps: first who you are, then your colour.')
export class Rounds {
  async run(ctx: Context) {
    const who = await ctx.elicit('Step 1: What is your name?', NAME, { key: 'step1' });
    const likes = await ctx.elicit('Step 2: What is your favorite color?', z.object({ color: z.string() }), {
      key: 'step2',
    });
    return { ...who, ...likes };
  }
}

@Fixture('test_input_required_result_capabilities', 'Requests only what this client is able to answer.')
export class Capabilities {
  run(ctx: Context) {
    const { elicit, sample } = ctx.can;
    return Promise.all([elicit && askName(ctx), sample && askModel(ctx, 'Generate a greeting')]);
  }
}
