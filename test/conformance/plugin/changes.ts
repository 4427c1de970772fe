import { definePrompt, defineTool, inject, Publisher, Service } from 'flowforge-mcp';
import { Fixture } from './samples.js';

/** Really changes the lists, as a host that mounts this one passes on no notice of a list that is the same. */
@Service()
export class Extras {
  readonly #isShown = { tool: false, prompt: false };

  constructor(@inject(Publisher) private readonly publisher: Publisher) {}

  toggle(kind: 'tool' | 'prompt'): void {
    this.#isShown[kind] = !this.#isShown[kind];
    const extra = {
      name: 'test_extra',
      description:
        'Gives one fixed word as plain text. Use it to see that an entry which came late is served.',
      run: () => 'extra',
    };
    this.publisher.publish({
      tools: this.#isShown.tool ? [defineTool(extra)] : [],
      prompts: this.#isShown.prompt ? [definePrompt(extra)] : [],
    });
  }
}

abstract class Trigger {
  constructor(@inject(Extras) protected readonly extras: Extras) {}
}

@Fixture('test_trigger_tool_change', 'Adds one tool to the list, or takes it away again.')
export class ChangeTools extends Trigger {
  run() {
    this.extras.toggle('tool');
  }
}

@Fixture('test_trigger_prompt_change', 'Makes an extra prompt appear or vanish for subscribers.')
export class ChangePrompts extends Trigger {
  run() {
    this.extras.toggle('prompt');
  }
}
