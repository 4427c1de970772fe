import { type Context, Param, Prompt, z } from 'flowforge-mcp';
import { IMAGE } from './samples.js';

const WORDS = ['paris', 'park', 'party'];

@Prompt({ name: 'test_simple_prompt', description: 'One fixed message.' })
export class Simple {
  run() {
    return 'This is a simple prompt for testing.';
  }
}

@Prompt({ name: 'test_prompt_with_arguments', description: 'Repeats its two arguments.' })
export class WithArguments {
  @Param(z.string(), 'The first word.', {
    complete: (typed) => WORDS.filter((word) => word.startsWith(typed)),
  })
  arg1!: string;

  @Param(z.string(), 'The second word.')
  arg2!: string;

  run() {
    return `Prompt with arguments: arg1='${this.arg1}', arg2='${this.arg2}'`;
  }
}

@Prompt({ name: 'test_prompt_with_embedded_resource', description: 'Embeds a resource.' })
export class WithResource {
  @Param(z.string(), "URI of the resource to embed, e.g. 'test://static-text'.")
  resourceUri!: string;

  run() {
    const text = 'Embedded resource content for testing.';
    const resource = { uri: this.resourceUri, mimeType: 'text/plain', text };
    return [
      { role: 'user', content: { type: 'resource', resource } },
      { role: 'user', content: 'Please process the embedded resource above.' },
    ];
  }
}

@Prompt({ name: 'test_prompt_with_image', description: 'Shows a picture.' })
export class WithImage {
  run() {
    return [
      { role: 'user', content: IMAGE },
      { role: 'user', content: 'Please analyze the image above.' },
    ];
  }
}

@Prompt({ name: 'test_input_required_result_prompt', description: 'Asks the user for its context.' })
export class WithQuestion {
  async run(ctx: Context) {
    const form = z.object({ context: z.string() });
    const answer = await ctx.elicit('What context should the prompt use?', form, { key: 'user_context' });
    return `Use this context: ${answer?.context ?? 'none'}`;
  }
}
